// What lies under the graph: a node's rows and columns, and the pipeline's problems.
import type { Diagnostic, OutlineNode } from "../api";
import { Empty, Icon, Loading, Tabs } from "../ui";
import type { Draft } from "./draft";
import { Preview } from "./preview";

export type DockTab = "preview" | "schema" | "problems";

interface Props {
  draft: Draft;
  node?: OutlineNode;
  tab: DockTab;
  onTab: (tab: DockTab) => void;
  onProblem: (problem: Diagnostic) => void;
}

export function Dock({ draft, node, tab, onTab, onProblem }: Props) {
  // A new pipeline is not scolded for having no nodes: the graph says how to begin.
  const { parsed, nodes, diagnostics } = draft.checked.outline;
  const problems = diagnostics.filter(({ message }) => !(parsed && nodes.length === 0 && /\bnodes\b/.test(message)));
  const tabs = [
    { id: "preview" as const, label: "Preview" },
    { id: "schema" as const, label: "Schema", count: node?.schema?.length },
    { id: "problems" as const, label: "Problems", count: problems.length },
  ];

  function content() {
    if (tab === "problems") return <Problems problems={problems} onProblem={onProblem} />;
    if (!node) return <Empty icon="eye" title="Select a node">Its {tab === "preview" ? "first rows" : "columns"} appear here, as you edit. Nothing is written.</Empty>;
    if (!node.schema) {
      if (problems.length === 0) return draft.settled ? <Empty title={`The columns of ${node.name} are not known`} /> : <Loading label="Checking" />;
      return (
        <div>
          <p class="dock-note muted">The {tab} of {node.name} appears once it, and the nodes before it, have no errors.</p>
          <Problems problems={problems} onProblem={onProblem} />
        </div>
      );
    }
    return tab === "schema" ? <Schema node={node} /> : <Preview key={node.name} draft={draft} node={node.name} />;
  }

  return (
    <section class={problems.some(({ severity }) => severity === "error") ? "dock has-error" : "dock"} aria-label="Data and problems">
      <Tabs label="Data and problems" tabs={tabs} selected={tab} onSelect={onTab}>
        {content()}
      </Tabs>
    </section>
  );
}

function Schema({ node }: { node: OutlineNode }) {
  return (
    <div class="rows">
      <div class="rows-scroll" role="region" aria-label={`Columns of ${node.name}`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th class="row-number" aria-label="Position" />
              <th scope="col">Column</th>
              <th scope="col">Type</th>
            </tr>
          </thead>
          <tbody>
            {node.schema?.map(({ name, type }, index) => (
              <tr>
                <td class="row-number">{index + 1}</td>
                <td>{name}</td>
                <td>{type}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

function Problems({ problems, onProblem }: { problems: Diagnostic[]; onProblem: (problem: Diagnostic) => void }) {
  if (problems.length === 0) return <Empty icon="success" title="No problems" />;
  return (
    <ul class="problems">
      {problems.map((problem) => (
        <li>
          <button type="button" class={problem.severity} onClick={() => onProblem(problem)}>
            <Icon name={problem.severity} />
            <span>
              <span class="visually-hidden">{problem.severity}: </span>
              {problem.message}
              {problem.hint && <small class="field-hint">{problem.hint}</small>}
            </span>
            <code class="muted">{[problem.node, problem.line && `line ${problem.line}`].filter(Boolean).join(" · ")}</code>
          </button>
        </li>
      ))}
    </ul>
  );
}
