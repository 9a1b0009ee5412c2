#pragma once

#include <functional>
#include <memory>
#include <random>
#include <set>
#include <vector>

namespace shardscope::test {

/// CUDA's ordering of work, and no more than it promises: whatever is not ordered by a stream or an event runs in
/// any order, and as late as possible. What CUDA forbids fails the test.
class SimulatedStreams {
 public:
  struct Task;
  using Tasks = std::set<std::shared_ptr<Task>>;
  using Graph = std::vector<std::shared_ptr<Task>>;

  struct Task {
    std::function<void()> work;
    Tasks after;
    bool is_done = false;
  };

  /// A stream or an event: the tasks that come before it, and the capture that they belong to.
  struct Point {
    int context;
    Tasks tasks;
    std::shared_ptr<Graph> capture;
    Tasks before_capture;
  };

  /// Of the tasks that are ready. The newest first lets one device get as far ahead of the others as it may.
  enum class Order { newest_first, oldest_first, random };

  explicit SimulatedStreams(unsigned seed)
      : order(seed % 2 == 0 ? Order::newest_first : Order::random), random_(seed) {}

  void queue(Point& stream, std::function<void()> work);
  void record(Point& event, const Point& stream);
  void wait(Point& stream, const Point& event);

  void begin_capture(Point& origin);

  /// Null if a stream was not joined to the origin.
  std::shared_ptr<Graph> end_capture(Point& origin);
  void launch(const Graph& graph, Point& stream);

  /// Runs tasks until the stream is idle. Returns false if the devices have stalled.
  bool finish(const Point& stream);

  Order order;
  bool is_stalled = false;

 private:
  std::shared_ptr<Task> add(std::function<void()> work, const Tasks& after, Graph& to);
  void run_one();
  void pull_into_capture(Point& stream);

  std::mt19937 random_;
  Graph waiting_;
  std::shared_ptr<Graph> capture_;
  std::vector<Point*> captured_streams_;
};

}  // namespace shardscope::test
