// The pipeline as a graph, with its problems and its last run on the nodes.
import { useState } from "preact/hooks";
import type { NodeType, OutlineNode, Path, Run, RunNode } from "../api";
import { formatCount, formatSeconds, plural } from "../format";
import { Graph, type GraphNode } from "../graph";
import { Badge, Button, Empty, Icon, isActive, toast } from "../ui";
import { type Declarations, roleIcons, roleOf, typeNamed } from "./declarations";
import type { Draft } from "./draft";
import { focusControl } from "./form";
import { Palette } from "./palette";
import { freeName, removing, treeOf, valueAt } from "./values";
import { adding, connecting, downstream } from "./wiring";

interface Props {
  draft: Draft;
  declarations: Declarations;
  selected?: OutlineNode;
  run?: Run | null;
  onSelect: (name?: string) => void;
  onOpen: (name: string) => void;
  onRemove: (name: string) => void;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

function Figures({ ran }: { ran: RunNode }) {
  const rows = ran.target ? ran.rows_in : ran.rows_out;
  return (
    <div class="node-figures" title={`${plural(ran.rows_in, "row")} in, ${formatCount(ran.rows_out)} out`}>
      <span>{rows < 100000 ? plural(rows, "row") : `${compact.format(rows)} rows`}</span>
      <span class="muted">{formatSeconds(ran.seconds)}</span>
    </div>
  );
}

function card({ draft, declarations, run }: Props, node: OutlineNode): GraphNode {
  const role = roleOf(typeNamed(declarations, node.type));
  const problems = draft.outline.diagnostics.filter((problem) => problem.node === node.name);
  const severity = problems.some((problem) => problem.severity === "error") ? "error" : problems.length > 0 ? "warning" : undefined;
  const ran = run?.nodes.find(({ name, type }) => name === node.name && type === node.type);
  const content = (
    <>
      <div class="node-title" title={typeof node.values.comment === "string" ? `${node.name}: ${node.values.comment}` : node.name}>
        <span class="role-icon">
          <Icon name={roleIcons[role]} />
        </span>
        <div>
          <strong>{node.name}</strong>
          <span>{node.type || "no type"}</span>
        </div>
      </div>
      {ran ? <Figures ran={ran} /> : <div class="node-figures muted">{node.schema ? plural(node.schema.length, "column") : "Columns unknown"}</div>}
      <div class="node-marks">
        {!!ran?.rows_quarantined && <Badge tone="warning">{compact.format(ran.rows_quarantined)} quarantined</Badge>}
        {severity && (
          <Badge tone={severity === "error" ? "danger" : "warning"} icon={severity} title={problems.map(({ message }) => message).join("\n")}>
            {problems.length}
          </Badge>
        )}
      </div>
    </>
  );
  const reads = node.inputs.length > 0 && `reads ${node.inputs.map((input) => input.node).join(" and ")}`;
  const label = [node.name, node.type, reads, severity && plural(problems.length, "problem")].filter(Boolean).join(", ");
  const classes = `${role} ${severity ? `has-${severity}` : ""}`;
  return { id: node.name, width: 152, height: 80, label, content, class: classes, takes: role !== "source", gives: role !== "target" };
}

export function Canvas(props: Props) {
  const { draft, declarations, selected, run, onSelect } = props;
  const { outline } = draft;
  const [choosing, setChoosing] = useState(false);
  const typeOf = (name: string) => typeNamed(declarations, outline.nodes.find((node) => node.name === name)?.type ?? "");
  const after = selected && roleOf(typeOf(selected.name)) !== "target" ? selected.name : undefined;
  const source = declarations.nodes.find((type) => roleOf(type) === "source");
  const edges = outline.nodes.flatMap((node) =>
    node.inputs.map(({ node: from, path }) => ({ from, to: node.name, path, class: isActive(run) ? "flowing" : undefined })),
  );

  function add(type: NodeType) {
    const name = freeName(type.type, outline.nodes.map((node) => node.name));
    draft.edit(adding(type, name, after));
    setChoosing(false);
    onSelect(name);
    const first = type.options.find((option) => option.kind !== "input") ?? type.options[0];
    if (first) focusControl(["nodes", name, first.name]);
  }

  function connect(from: string, to: string) {
    const type = typeOf(to);
    if (!type || roleOf(type) === "source") return toast(`${to} takes no input.`, "danger");
    if (roleOf(typeOf(from)) === "target") return toast(`${from} is a target, so no node can read it.`, "danger");
    if (downstream(outline, to).has(from)) return toast(`${from} depends on ${to}, so this would make a cycle.`, "danger");
    draft.edit(connecting(outline, type, from, to));
    onSelect(to);
  }

  function disconnect({ from, path }: { from: string; path: Path }) {
    const tree = treeOf(outline);
    // Until an edit is checked, an edge's path may lead to another input.
    if (draft.settled || valueAt(tree, path) === from) draft.edit(removing(tree, path));
  }

  return (
    <section class={draft.checked.outline.parsed ? "canvas" : "canvas stale"}>
      <Graph
        label="The pipeline's nodes. Arrow keys move among them, and Enter opens one."
        nodes={outline.nodes.map((node) => card(props, node))}
        edges={edges}
        gap={44}
        selected={selected?.name}
        onSelect={onSelect}
        onOpen={props.onOpen}
        onRemove={draft.open ? props.onRemove : undefined}
        onConnect={draft.open ? connect : undefined}
        onDisconnect={draft.open ? disconnect : undefined}
      >
        {outline.nodes.length === 0 && draft.checked.outline.parsed && (
          <Empty
            icon="pipeline"
            title="This pipeline has no nodes yet"
            action={draft.open && source && <Button variant="primary" icon="plus" onClick={() => add(source)}>Add a source</Button>}
          >
            A source reads a file, a table or a database. Further nodes filter, join and reshape its rows, and a target writes them.
          </Empty>
        )}
        <div class="canvas-tools row">
          {draft.editable && (
            <Button icon="plus" disabled={!draft.open} onClick={() => setChoosing(true)}>
              Add node
            </Button>
          )}
          {!draft.checked.outline.parsed && (
            <Badge tone="warning" icon="warning">
              {outline.nodes.length > 0 ? "Not valid TOML: this is the last good graph" : "Not valid TOML"}
            </Badge>
          )}
        </div>
      </Graph>
      {choosing && <Palette types={declarations.nodes} after={after} onPick={add} onClose={() => setChoosing(false)} />}
    </section>
  );
}
