// Routing by the URL's hash, as in #/pipeline?file=sales.toml.
import { useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | undefined>;

export interface Route {
  path: string;
  query: Record<string, string | undefined>;
}

/** Leaves out empty values. */
export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value === undefined || value === "" ? [] : [[key, String(value)]]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const href = (path: string, query: Query = {}) => `#${path}${queryString(query)}`;

function parse(hash: string): Route {
  const [, path, query] = /^#?([^?]*)(.*)$/s.exec(hash) ?? [];
  return { path: path?.startsWith("/") && path !== "/" ? path : "/pipelines", query: Object.fromEntries(new URLSearchParams(query)) };
}

let shown = location.hash;
let mayLeave: ((to: Route) => boolean) | undefined;
const listeners = new Set<(route: Route) => void>();

function announce() {
  shown = location.hash;
  for (const listener of listeners) listener(parse(shown));
}

addEventListener("hashchange", () => {
  if (location.hash.startsWith("#token=")) return;
  if (mayLeave && !mayLeave(parse(location.hash))) history.replaceState(null, "", shown || "#/");
  else announce();
});

export const shownHash = () => shown;

export function navigate(path: string, query?: Query) {
  location.hash = href(path, query);
}

/** Changes keys of the query without adding to the browser's history. An empty value removes its key. */
export function setQuery(changes: Query) {
  const { path, query } = parse(location.hash);
  history.replaceState(null, "", href(path, { ...query, ...changes }));
  announce();
}

/** Asks guard before each navigation, until the returned function is called. */
export function guardNavigation(guard: (to: Route) => boolean): () => void {
  mayLeave = guard;
  return () => {
    if (mayLeave === guard) mayLeave = undefined;
  };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(() => parse(shown));
  useEffect(() => {
    listeners.add(setRoute);
    setRoute(parse(shown));
    return () => void listeners.delete(setRoute);
  }, []);
  return route;
}
