// The shapes of docs/api.md.

export type Role = "viewer" | "editor" | "admin";

export interface Session {
  name: string;
  roles: { domain: string; role: Role }[];
  workspace: string;
  version: string;
  time_zone: string;
  domains: string[];
  tags: string[];
}

export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  hint?: string;
  node?: string;
  key?: string;
  path?: Path;
  file?: string;
  line?: number;
  column?: number;
  from?: number;
  to?: number;
}

export interface Column {
  name: string;
  type: string;
}

export interface Rows {
  columns: Column[];
  rows: (string | null)[][];
  more: boolean;
  diagnostics: Diagnostic[];
}

export type OptionKind =
  | "text"
  | "expression"
  | "named_expression"
  | "column"
  | "type"
  | "field"
  | "input"
  | "input_or_source"
  | "flag"
  | "integer"
  | "table"
  | "any";

export interface Option {
  name: string;
  summary: string;
  kind: OptionKind;
  list: boolean;
  keyed: boolean;
  required: boolean;
  choices: string[];
  default?: Value | null;
  fields: Option[];
}

export interface NodeType {
  type: string;
  summary: string;
  target: boolean;
  options: Option[];
}

export interface NodeCatalog {
  nodes: NodeType[];
  common: Option[];
  pipeline: Option[];
}

export interface FunctionInfo {
  name: string;
  signature: string;
  summary: string;
}

export type Value = string | number | boolean | Value[] | { [key: string]: Value };
export type Path = (string | number)[];
export type Edit =
  | { op: "set"; path: Path; value: Value }
  | { op: "remove"; path: Path }
  | { op: "rename"; path: Path; value: string };

export interface OutlineNode {
  name: string;
  type: string;
  values: Record<string, Value>;
  inputs: { node: string; path: Path }[];
  from: number;
  to: number;
  schema: Column[] | null;
}

export interface Outline {
  diagnostics: Diagnostic[];
  parsed: boolean;
  values: Record<string, Value>;
  nodes: OutlineNode[];
}

export interface Pipeline extends Outline {
  file: string;
  text: string;
  revision: string;
  can_edit: boolean;
  last_run: Run | null;
}

export interface PipelineSummary {
  file: string;
  name: string;
  domain: string;
  comment: string;
  tags: string[];
  node_count: number;
  schedule: string;
  next_run?: string | null;
  last_run: Run | null;
  problem: string;
}

export type RunStatus = "planning" | "running" | "succeeded" | "failed" | "cancelled" | "killed";

export interface RunNode {
  name: string;
  type: string;
  target: boolean;
  rows_in: number;
  rows_out: number;
  rows_skipped: number;
  rows_quarantined: number;
  seconds: number;
  rules: { name: string; failed: number }[];
}

export interface RunTable {
  node: string;
  table: string;
  version: number;
  changed: boolean;
  inserted: number;
  updated: number;
  deleted: number;
  unchanged: number;
  schema_changes: string[];
}

export interface Run {
  id: string;
  file: string;
  pipeline: string;
  domain: string;
  status: RunStatus;
  engine: string;
  actor: string;
  attempt: number;
  started: string;
  seconds: number;
  error: string;
  can_cancel: boolean;
  nodes: RunNode[];
  tables: RunTable[];
}

export interface LogEntry {
  number: number;
  time: string;
  level: string;
  node: string;
  text: string;
}

export interface Table {
  name: string;
  format: string;
  location: string;
  domain: string;
  pipeline: string;
  updated?: string | null;
  managed: string;
  version: number;
  problem: string;
}

export interface TableVersion {
  version: number;
  time: string;
  operation: string;
  summary: Record<string, string>;
}

export interface ColumnStats extends Column {
  rows: number;
  nulls: number;
  min: string | null;
  max: string | null;
  top: { value: string; count: number }[];
  estimated: boolean;
}

export interface Dataset {
  id: string;
  kind: "table" | "file" | "database";
  name: string;
  domain: string;
  columns: string[];
  types: string[];
}

export interface ColumnRef {
  dataset: string;
  column: string;
}

export interface LineageEdge {
  from: ColumnRef;
  to: ColumnRef;
  file: string;
  pipeline: string;
  direct: boolean;
  role: string;
  steps: { node: string; type: string; expression: string }[];
}

export interface Lineage {
  datasets: Dataset[];
  edges: LineageEdge[];
  start: string;
  warnings: string[];
}

export interface SearchResult {
  kind: "table" | "column" | "pipeline" | "node" | "extension";
  name: string;
  detail: string;
  domain: string;
  table: string;
  dataset: string;
  file: string;
}

export interface Extension {
  name: string;
  runtime: string;
  sha256: string;
  sandboxed: boolean;
  domains: string[];
  limits: string;
  problem: string;
}

export interface ExtensionDetail extends Extension {
  classes: { name: string; summary: string }[];
  functions: { name: string; summary: string }[];
}

export interface AuditEntry {
  id: number;
  time: string;
  actor: string;
  action: "create" | "update" | "delete";
  kind: "pipeline" | "table" | "extension" | "grant" | "token";
  name: string;
  domain: string;
  noticed: boolean;
  file?: string;
  run_id?: string;
  field: string;
  old: string;
  new: string;
}
