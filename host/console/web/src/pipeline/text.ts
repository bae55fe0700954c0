// Compares and merges versions of a pipeline's text.
import type { Outline } from "../api";

interface Change {
  from: number;
  to: number;
  insert: string;
}

/** The one stretch of the old text that holds every difference, and what stands there now. */
export function difference(old: string, text: string): Change {
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  while (head < shorter && old[head] === text[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
}

/** Both versions' changes to a text, if the one's lie on lines before all of the other's. */
export function merged(base: string, mine: string, theirs: string): string | undefined {
  if (mine === base || theirs === base) return undefined;
  const [first, second] = [difference(base, mine), difference(base, theirs)].sort((a, b) => a.from - b.from) as [Change, Change];
  const between = base.slice(first.to, second.from);
  if (!between.includes("\n")) return undefined;
  return base.slice(0, first.from) + first.insert + between + second.insert + base.slice(second.to);
}

/** The editor ends lines with a line feed alone. Saving puts a file's carriage returns back. */
export const withoutReturns = (text: string) => text.replace(/\r\n?/g, "\n");

/** An outline of a text, with its places moved to where they are once the text has lost its carriage returns. */
export function placedWithoutReturns(outline: Outline, text: string): Outline {
  if (!text.includes("\r")) return outline;
  const moved = (position: number) => withoutReturns(text.slice(0, position)).length;
  const place = <T extends { from?: number; to?: number }>(item: T): T =>
    item.from === undefined ? item : { ...item, from: moved(item.from), to: moved(item.to ?? item.from) };
  return { ...outline, nodes: outline.nodes.map(place), diagnostics: outline.diagnostics.map(place) };
}
