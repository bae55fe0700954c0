import type { Run } from "../../api";

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

export const rowsToTargets = (run: Run) => sum(run.nodes.filter((node) => node.target).map((node) => node.rows_in));

export const rowsQuarantined = (run: Run) => sum(run.nodes.map((node) => node.rows_quarantined));
