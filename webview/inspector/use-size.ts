import { useLayoutEffect, useState } from 'preact/hooks';
import type { Size } from './scene/metrics';

/** Of an element, in pixels. It is 0 by 0 in the first render. */
export function useSize(element: { current: Element | null }): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}
