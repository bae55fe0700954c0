// The client of docs/api.md.
import { type Query, queryString } from "./router";
import { recall } from "./storage";
import type * as T from "./types";

export type * from "./types";

/** A refusal by the server, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly diagnostics: T.Diagnostic[] = [],
  ) {
    super(message);
  }
}

/** The window gets this event when the server refuses the token. */
export const tokenRefused = "weft-token-refused";

async function request<R>(method: string, path: string, query: Query = {}, body?: object, token = recall("token")): Promise<R> {
  const headers: Record<string, string> = { Authorization: `Bearer ${encodeURI(token)}` };
  if (body) headers["Content-Type"] = body instanceof Blob ? "application/wasm" : "application/json";
  let response: Response;
  try {
    const payload = body instanceof Blob ? body : JSON.stringify(body);
    response = await fetch(`api/v1${path}${queryString(query)}`, { method, headers, body: payload });
  } catch {
    throw new ApiError(0, "The server cannot be reached. Is weft serve still running?");
  }
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  if (response.status === 401 && token === recall("token")) dispatchEvent(new Event(tokenRefused));
  const message = answer?.error ?? `The server's answer could not be read (status ${response.status}).`;
  throw new ApiError(response.status, message, answer?.diagnostics ?? []);
}

const get = <R>(path: string, query?: Query) => request<R>("GET", path, query);
const post = <R>(path: string, body: object) => request<R>("POST", path, {}, body);
const list = async <R>(member: string, path: string, query?: Query) =>
  (await get<Record<string, R[]>>(path, query))[member] ?? [];
const part = encodeURIComponent;

export const api = {
  session: () => get<T.Session>("/session"),
  tryToken: (token: string) => request<T.Session>("GET", "/session", {}, undefined, token),
  nodes: () => get<T.NodeCatalog>("/nodes"),
  functions: () => list<T.FunctionInfo>("functions", "/functions"),

  pipelines: (query?: Query) => list<T.PipelineSummary>("pipelines", "/pipelines", query),
  pipeline: (file: string) => get<T.Pipeline>("/pipeline", { file }),
  previewPipeline: (file: string, node: string, limit?: number) => get<T.Rows>("/pipeline/preview", { file, node, limit }),
  savePipeline: (file: string, text: string, revision: string) =>
    request<{ revision: string }>("PUT", "/pipeline", { file }, { text, revision }),
  deletePipeline: (file: string, revision: string) => request<object>("DELETE", "/pipeline", { file, revision }),
  checkDraft: (file: string, text: string) => post<T.Outline>("/draft/check", { file, text }),
  editDraft: (text: string, edits: T.Edit[]) => post<{ text: string }>("/draft/edit", { text, edits }),
  previewDraft: (file: string, text: string, node: string, limit?: number) =>
    post<T.Rows>("/draft/preview", { file, text, node, limit }),

  startRun: (file: string, options: { params?: Record<string, string>; full_refresh?: boolean } = {}) =>
    post<T.Run>("/runs", { file, ...options }),
  runs: (query?: Query) => list<T.Run>("runs", "/runs", query),
  run: (id: string) => get<T.Run>(`/runs/${part(id)}`),
  runLog: (id: string, after?: number) => list<T.LogEntry>("entries", `/runs/${part(id)}/log`, { after }),
  quarantine: (id: string, node: string, limit?: number) => get<T.Rows>(`/runs/${part(id)}/quarantine`, { node, limit }),
  cancelRun: (id: string) => post<object>(`/runs/${part(id)}/cancel`, {}),

  tables: (query?: Query) => list<T.Table>("tables", "/tables", query),
  table: (name: string) => get<T.Table & { columns: T.Column[] }>(`/tables/${part(name)}`),
  tableRows: (name: string, query?: Query) => get<T.Rows>(`/tables/${part(name)}/rows`, query),
  tableVersions: (name: string) => list<T.TableVersion>("versions", `/tables/${part(name)}/versions`),
  tableStats: (name: string) => get<{ sampled: boolean; columns: T.ColumnStats[] }>(`/tables/${part(name)}/stats`),
  lineage: (table: string, column?: string) => get<T.Lineage>("/lineage", { table, column }),
  search: (query: Query) => get<{ results: T.SearchResult[]; more: boolean; warnings: string[] }>("/search", query),

  extensions: (query?: Query) => list<T.Extension>("extensions", "/extensions", query),
  extension: (name: string) => get<T.ExtensionDetail>(`/extensions/${part(name)}`),
  uploadExtension: (name: string, module: Blob) => request<T.Extension>("PUT", `/extensions/${part(name)}`, {}, module),
  removeExtension: (name: string) => request<object>("DELETE", `/extensions/${part(name)}`),
  setGrant: (name: string, domain: string, granted: boolean) =>
    request<T.Extension>(granted ? "PUT" : "DELETE", `/extensions/${part(name)}/grants/${part(domain)}`),

  audit: (query?: Query) => list<T.AuditEntry>("entries", "/audit", query),
};
