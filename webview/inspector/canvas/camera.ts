import { select, zoom, zoomIdentity, type D3ZoomEvent, type Selection, type ZoomTransform } from 'd3';
import type { Box } from '../scene/metrics';
import type { Scene } from '../scene/scene';

const margin = 14;
const zoomStep = 1.25;
const minScale = 0.002;
/** Below this, a card's text cannot be read. */
const minReadableScale = 0.5;
/** A wide layer is shown at this scale and overflows, as it would be a strain to read if it fitted. */
const minComfortableScale = 0.8;

/** Which part of the scene is in view. The wheel scrolls, because the graph is tall, and zooms with Ctrl. */
export class Camera {
  private svg?: Selection<SVGSVGElement, unknown, null, undefined>;
  private scene?: Scene;
  private transform = zoomIdentity;
  private size = { width: 0, height: 0 };
  private readonly watchers = new Set<() => void>();
  private readonly behaviour = zoom<SVGSVGElement, unknown>()
    .scaleExtent([minScale, 3])
    .clickDistance(4)
    .filter((event: MouseEvent) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
    .wheelDelta((event: WheelEvent) => clamp(-event.deltaY / 100, -0.3, 0.3))
    .constrain((transform) => this.keepSceneInView(transform));

  /** Moves `world` inside `element`, until the returned function is called. */
  attach(element: SVGSVGElement, world: SVGGElement): () => void {
    this.behaviour.on('zoom', ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      this.transform = transform;
      world.setAttribute('transform', transform.toString());
      for (const watcher of this.watchers) watcher();
    });
    const scroll = (event: WheelEvent): void => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.pan(event.deltaX, event.deltaY);
    };
    this.svg = select(element).call(this.behaviour).on('dblclick.zoom', null);
    this.svg.on('wheel.scroll', scroll, { passive: false });
    const observer = new ResizeObserver(() => this.measure());
    observer.observe(element);
    return () => observer.disconnect();
  }

  get scale(): number {
    return this.transform.k;
  }

  /** What is in view, in the scene's coordinates. */
  view(): Box {
    const [x, y] = this.transform.invert([0, 0]);
    return { x, y, width: this.size.width / this.scale, height: this.size.height / this.scale };
  }

  /** Calls the watcher now and after each move, until the returned function is called. */
  watch(watcher: () => void): () => void {
    watcher();
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** Brings a point to the middle. Sideways, it moves only if the scene is wider than the view. */
  lookAt(x: number, y: number): void {
    const view = this.view();
    const fits = (this.scene?.bounds.width ?? 0) <= view.width;
    this.centre(fits ? view.x + view.width / 2 : x, y, this.scale);
  }

  /** The topmost section in view stays where it is, whatever appears or folds above it. If none is left, it starts over. */
  follow(scene: Scene): void {
    const previous = this.scene;
    this.scene = scene;
    this.measure();
    const view = this.view();
    const tops = new Map(scene.frames.map(({ key, y }) => [key, y]));
    const inView = previous?.frames.filter(({ y, height }) => y + height > view.y && y < view.y + view.height);
    const anchor = inView?.find(({ key }) => tops.has(key));
    if (anchor) this.moveTo(this.transform.translate(0, anchor.y - (tops.get(anchor.key) ?? 0)));
    else this.showStart();
  }

  /** Moves only if the box is out of view or too small to read. */
  reveal({ x, y, width, height }: Box): void {
    this.measure();
    if (this.transform.k < minReadableScale) this.centre(x + width / 2, y + height / 2, this.readingScale());
    const [left, top] = this.transform.apply([x, y]);
    const [right, bottom] = this.transform.apply([x + width, y + height]);
    const offCentre = (from: number, to: number, extent: number): number =>
      from >= 0 && to <= extent ? 0 : (from + to - extent) / 2;
    this.pan(offCentre(left, right, this.size.width), offCentre(top, bottom, this.size.height));
  }

  fit(): void {
    if (!this.scene) return;
    const { x, width, height } = this.scene.bounds;
    const scale = Math.min((this.size.width - 2 * margin) / width, (this.size.height - 2 * margin) / height);
    this.centre(x + width / 2, height / 2, clamp(scale, minScale, 1));
  }

  zoomToRead(): void {
    this.centre(this.readingMiddle(), this.transform.invertY(this.size.height / 2), this.readingScale());
  }

  zoomIn(): void {
    if (this.svg) this.behaviour.scaleBy(this.svg, zoomStep);
  }

  zoomOut(): void {
    if (this.svg) this.behaviour.scaleBy(this.svg, 1 / zoomStep);
  }

  /** In pixels of the screen. */
  pan(right: number, down: number): void {
    this.moveTo(this.transform.translate(-right / this.transform.k, -down / this.transform.k));
  }

  focus(): void {
    this.svg?.node()?.focus();
  }

  private showStart(): void {
    const scale = this.readingScale();
    this.centre(this.readingMiddle(), (this.size.height / 2 - margin) / scale, scale);
  }

  /** That of the scene if all its width fits, else that of the headings. */
  private readingMiddle(): number {
    const { x = 0, width = 0 } = this.scene?.bounds ?? {};
    return width * minComfortableScale <= this.size.width ? x + width / 2 : 0;
  }

  private readingScale(): number {
    return clamp((this.size.width - 2 * margin) / (this.scene?.bounds.width ?? 1), minComfortableScale, 1);
  }

  private centre(x: number, y: number, scale: number): void {
    const { width, height } = this.size;
    this.moveTo(zoomIdentity.translate(width / 2 - x * scale, height / 2 - y * scale).scale(scale));
  }

  private moveTo(transform: ZoomTransform): void {
    if (this.svg) this.behaviour.transform(this.svg, this.keepSceneInView(transform));
  }

  /** The middle stays the middle when the panel is resized. A hidden panel has no size, and is left as it was. */
  private measure(): void {
    const rectangle = this.svg?.node()?.getBoundingClientRect();
    if (!rectangle?.width) return;
    const previous = this.size;
    this.size = { width: rectangle.width, height: rectangle.height };
    if (previous.width === 0) this.showStart();
    else this.pan((previous.width - rectangle.width) / 2, 0);
  }

  private keepSceneInView({ x, y, k }: ZoomTransform): ZoomTransform {
    const bounds = this.scene?.bounds ?? { x: 0, width: 0, height: 0 };
    const overlap = 60;
    const left = clamp(x, overlap - (bounds.x + bounds.width) * k, this.size.width - overlap - bounds.x * k);
    const top = clamp(y, overlap - bounds.height * k, this.size.height - overlap);
    return zoomIdentity.translate(left, top).scale(k);
  }
}

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));
