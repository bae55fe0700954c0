// Pans and zooms a drawing within its frame.
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Box, Point, Size } from "./layout";

const margin = 28;
const leastScale = 0.15;
const leastReadableScale = 0.55;
const greatestScale = 2;

/** Follows a pointer from its press until it is let go. `end` gets no event if the drag was cancelled. */
export function drag(move: (event: PointerEvent) => void, end?: (event?: PointerEvent) => void): void {
  const stop = new AbortController();
  const finish = (event: PointerEvent) => {
    stop.abort();
    end?.(event.type === "pointerup" ? event : undefined);
  };
  addEventListener("pointermove", move, { signal: stop.signal });
  addEventListener("pointerup", finish, { signal: stop.signal });
  addEventListener("pointercancel", finish, { signal: stop.signal });
}

export function useViewport(frame: RefObject<HTMLElement>, drawing: Size) {
  const [view, setView] = useState({ x: 0, y: 0, scale: 1 });
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  // Until the user moves the view, it follows the sizes of the drawing and the frame.
  const moved = useRef(false);

  function fit(least = leastScale) {
    const room = Math.min((size.width - 2 * margin) / drawing.width, (size.height - 2 * margin) / drawing.height);
    const scale = Math.max(least, Math.min(1, room || 1));
    const centred = (outer: number, inner: number) => Math.round(Math.max(margin, (outer - inner * scale) / 2));
    moved.current = false;
    setView({ x: centred(size.width, drawing.width), y: centred(size.height, drawing.height), scale });
  }

  function pan(dx: number, dy: number) {
    moved.current = true;
    setView((old) => ({ ...old, x: old.x + dx, y: old.y + dy }));
  }

  function zoom(factor: number, at: Point = { x: size.width / 2, y: size.height / 2 }) {
    moved.current = true;
    setView((old) => {
      const scale = Math.max(leastScale, Math.min(greatestScale, old.scale * factor));
      const ratio = scale / old.scale;
      return { x: at.x - (at.x - old.x) * ratio, y: at.y - (at.y - old.y) * ratio, scale };
    });
  }

  function reveal(box: Box) {
    const shift = (start: number, length: number, room: number) =>
      start < 0 ? margin - start : start + length > room ? Math.max(margin - start, room - margin - start - length) : 0;
    setView(({ x, y, scale }) => ({
      x: x + shift(x + box.x * scale, box.width * scale, size.width),
      y: y + shift(y + box.y * scale, box.height * scale, size.height),
      scale,
    }));
  }

  function inFrame(event: MouseEvent): Point {
    const { left, top } = frame.current!.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  function inDrawing(event: MouseEvent): Point {
    const { x, y } = inFrame(event);
    return { x: (x - view.x) / view.scale, y: (y - view.y) / view.scale };
  }

  function onWheel(event: WheelEvent) {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 150), inFrame(event));
    else pan(-event.deltaX, -event.deltaY);
  }

  useEffect(() => {
    const element = frame.current!;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (!moved.current && size.width > 0) fit(leastReadableScale);
  }, [size.width, size.height, drawing.width, drawing.height]);

  return { view, size, fit, pan, zoom, reveal, inDrawing, onWheel };
}
