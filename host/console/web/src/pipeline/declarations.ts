// What the server declares of node types, keys and functions. The editor knows them from nowhere else.
import { api, type FunctionInfo, type NodeCatalog, type NodeType, type Option, type Value } from "../api";
import { valueAt } from "./values";

export interface Declarations extends NodeCatalog {
  functions: FunctionInfo[];
}

export async function loadDeclarations(): Promise<Declarations> {
  const [catalog, functions] = await Promise.all([api.nodes(), api.functions()]);
  return { ...catalog, functions };
}

export function isInput(option: Option): boolean {
  return option.kind === "input" || option.kind === "input_or_source";
}

/** Whether a table has none of its keys yet, but for inputs. */
export function isBlank(options: Option[], table: Value | undefined): boolean {
  return options.every((option) => isInput(option) || valueAt(table, [option.name]) === undefined);
}

export function typeNamed(declarations: Declarations, name: string): NodeType | undefined {
  return declarations.nodes.find(({ type }) => type === name);
}

export type NodeRole = "source" | "step" | "target";

export function roleOf(type: NodeType | undefined): NodeRole {
  if (type?.target) return "target";
  return !type || type.options.some((option) => isInput(option) || option.fields?.some(isInput)) ? "step" : "source";
}

export const roleIcons = { source: "file", step: "node", target: "table" } as const;

/** A target's own keys include the few common ones that it takes. */
export function nodeOptions(declarations: Declarations, name: string): Option[] {
  const type = typeNamed(declarations, name);
  return [...(type?.options ?? []), ...(type?.target ? [] : declarations.common)];
}

/** The keys of an inline source. */
export function sourceOptions(declarations: Declarations): Option[] {
  return declarations.nodes.find((type) => roleOf(type) === "source")?.options ?? [];
}
