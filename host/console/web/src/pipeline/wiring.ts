// The edits that add, connect and remove nodes, worked out from the nodes' declarations.
import type { Edit, NodeType, Option, Outline, Path, Value } from "../api";
import { isInput } from "./declarations";
import { removing, setting, treeOf, valueAt } from "./values";

/** Where a further input goes: a gap in a list, an empty key or the end of a list, or else in place of the first input. */
function inputPlace(options: Option[], values: Value | undefined): Path | undefined {
  const gaps: Path[] = [];
  const keys: Path[] = [];
  const ends: Path[] = [];
  for (const option of options) {
    const value = valueAt(values, [option.name]);
    const field = option.fields?.find(isInput);
    if (option.list && (isInput(option) || field)) {
      const items = Array.isArray(value) ? value : [];
      const inner = field ? [field.name] : [];
      const gap = items.findIndex((item) => !valueAt(item, inner));
      if (gap >= 0) gaps.push([option.name, gap, ...inner]);
      // A list of names that is in use stands in place of the single key.
      (items.length > 0 && !field ? gaps : ends).push([option.name, items.length, ...inner]);
    } else if (isInput(option) && !value) {
      keys.push([option.name]);
    }
  }
  const first = options.find(isInput);
  const plainGap = gaps.find((path) => path.length === 2);
  return plainGap ?? keys[0] ?? gaps[0] ?? ends[0] ?? (first && [first.name]);
}

export function connecting(outline: Outline, type: NodeType, from: string, to: string): Edit[] {
  const tree = treeOf(outline);
  const place = inputPlace(type.options, valueAt(tree, ["nodes", to]));
  return place ? [setting(tree, ["nodes", to, ...place], from)] : [];
}

export function adding(type: NodeType, name: string, after?: string): Edit[] {
  const node = { type: type.type };
  const place = inputPlace(type.options, node);
  const input = place && after !== undefined ? [setting({ nodes: { [name]: node } }, ["nodes", name, ...place], after)] : [];
  return [{ op: "set", path: ["nodes", name], value: node }, ...input];
}

/** Removes a node, and its name from the nodes that read it. */
export function dropping(outline: Outline, name: string): Edit[] {
  const tree = treeOf(outline);
  const readers = outline.nodes.filter((node) => node.name !== name).flatMap((node) => node.inputs);
  // Later places go first, so that the positions of earlier ones hold.
  const cuts = readers.filter((input) => input.node === name).reverse();
  return [...cuts.flatMap((input) => removing(tree, input.path)), { op: "remove", path: ["nodes", name] }];
}

/** The node and all that read it, directly or not. Any of them as its input would make a cycle. */
export function downstream(outline: Outline, name: string): Set<string> {
  const found = new Set([name]);
  for (const reached of found) {
    for (const node of outline.nodes) if (node.inputs.some((input) => input.node === reached)) found.add(node.name);
  }
  return found;
}
