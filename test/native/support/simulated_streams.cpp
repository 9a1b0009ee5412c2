#include "support/simulated_streams.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <utility>

namespace shardscope::test {
namespace {

bool are_done(const SimulatedStreams::Tasks& tasks) {
  return std::all_of(tasks.begin(), tasks.end(), [](const auto& task) { return task->is_done; });
}

}  // namespace

void SimulatedStreams::queue(Point& stream, std::function<void()> work) {
  stream.tasks = {add(std::move(work), stream.tasks, stream.capture ? *stream.capture : waiting_)};
}

void SimulatedStreams::record(Point& event, const Point& stream) {
  EXPECT_EQ(event.context, stream.context) << "an event was recorded on another device's stream";
  event.tasks = stream.tasks;
  event.capture = stream.capture;
}

void SimulatedStreams::wait(Point& stream, const Point& event) {
  ASSERT_TRUE(!event.capture || event.capture == capture_) << "the event is of a capture that has ended";
  ASSERT_TRUE(event.capture || !stream.capture) << "a captured stream waits for work outside the capture";
  if (event.capture && !stream.capture) pull_into_capture(stream);
  stream.tasks.insert(event.tasks.begin(), event.tasks.end());
}

void SimulatedStreams::begin_capture(Point& origin) {
  ASSERT_FALSE(capture_);
  capture_ = std::make_shared<Graph>();
  pull_into_capture(origin);
}

std::shared_ptr<SimulatedStreams::Graph> SimulatedStreams::end_capture(Point& origin) {
  Tasks joined = origin.tasks;
  for (auto task = capture_->rbegin(); task != capture_->rend(); ++task) {
    if (joined.count(*task) != 0) joined.insert((*task)->after.begin(), (*task)->after.end());
  }
  for (Point* stream : std::exchange(captured_streams_, {})) {
    stream->tasks = std::exchange(stream->before_capture, {});
    stream->capture = nullptr;
  }
  const std::shared_ptr<Graph> graph = std::exchange(capture_, nullptr);
  return joined.size() == graph->size() ? graph : nullptr;
}

void SimulatedStreams::launch(const Graph& graph, Point& stream) {
  ASSERT_FALSE(stream.capture);
  std::map<const Task*, std::shared_ptr<Task>> copies;
  const Tasks before = stream.tasks;
  for (const auto& task : graph) {
    Tasks after = before;
    for (const auto& earlier : task->after) after.insert(copies.at(earlier.get()));
    stream.tasks.insert(copies[task.get()] = add(task->work, after, waiting_));
  }
}

bool SimulatedStreams::finish(const Point& stream) {
  EXPECT_FALSE(stream.capture) << "the host waits for a captured stream";
  while (!is_stalled && !are_done(stream.tasks)) run_one();
  return are_done(stream.tasks);
}

void SimulatedStreams::run_one() {
  const auto is_ready = [](const auto& task) { return are_done(task->after); };
  if (order == Order::random) std::shuffle(waiting_.begin(), waiting_.end(), random_);
  const auto next = order == Order::newest_first ? std::find_if(waiting_.rbegin(), waiting_.rend(), is_ready).base() - 1
                                                 : std::find_if(waiting_.begin(), waiting_.end(), is_ready);
  const std::shared_ptr<Task> task = *next;
  waiting_.erase(next);
  task->work();
  *task = {nullptr, {}, true};
}

std::shared_ptr<SimulatedStreams::Task> SimulatedStreams::add(std::function<void()> work, const Tasks& after,
                                                              Graph& to) {
  return to.emplace_back(std::make_shared<Task>(Task{std::move(work), after}));
}

void SimulatedStreams::pull_into_capture(Point& stream) {
  stream.before_capture = std::exchange(stream.tasks, {});
  stream.capture = capture_;
  captured_streams_.push_back(&stream);
}

}  // namespace shardscope::test
