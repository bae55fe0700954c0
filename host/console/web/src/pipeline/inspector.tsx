// The form of the selected node, or of the pipeline when none is selected.
import type { OutlineNode } from "../api";
import { Diagnostics, Icon, IconButton, Notice, Select } from "../ui";
import { type Declarations, isBlank, nodeOptions, roleIcons, roleOf, typeNamed } from "./declarations";
import type { Draft } from "./draft";
import { Fields, UnknownKeys } from "./fields";
import { formOf, problemsAt, write } from "./form";
import { NameInput } from "./name-input";

interface Props {
  draft: Draft;
  declarations: Declarations;
  node?: OutlineNode;
  onSelect: (name?: string) => void;
  onRemove: (name: string) => void;
}

// A type with more keys than this shows those in use, and the rest when asked.
const fewKeys = 4;

export function Inspector(props: Props) {
  return (
    <section class="inspector" aria-label="Properties" tabIndex={-1}>
      {props.node ? <NodeForm {...props} node={props.node} /> : <PipelineForm {...props} />}
    </section>
  );
}

function NotToml({ draft }: { draft: Draft }) {
  if (draft.checked.outline.parsed) return null;
  return <Notice tone="warning">The text is not valid TOML, so this form waits until it is. Problems gives the line.</Notice>;
}

function NodeForm({ draft, declarations, node, onSelect, onRemove }: Props & { node: OutlineNode }) {
  const form = formOf(draft, declarations, node.name);
  const path = ["nodes", node.name];
  const type = typeNamed(declarations, node.type);
  const own = type?.options ?? [];
  const options = nodeOptions(declarations, node.type);
  const common = options.filter((option) => !own.includes(option));
  const atFields = options.flatMap(({ name }) => problemsAt(form, [...path, name]));
  const problems = draft.outline.diagnostics.filter((problem) => problem.node === node.name && !atFields.includes(problem));

  function rename(name: string) {
    draft.edit([{ op: "rename", path, value: name }]);
    onSelect(name);
  }

  return (
    <>
      <header class={`inspector-header ${roleOf(type)}`}>
        <span class="role-icon">
          <Icon name={roleIcons[roleOf(type)]} />
        </span>
        <NameInput label="Node name" value={node.name} taken={draft.outline.nodes.map(({ name }) => name)} readOnly={!draft.open} onName={rename} />
        <Select
          aria-label="Node type"
          disabled={!draft.open}
          value={node.type}
          options={declarations.nodes.map(({ type }) => type)}
          onValue={(name) => write(form, [...path, "type"], name)}
        />
        {draft.editable && <IconButton icon="trash" label="Remove node" disabled={!draft.open} onClick={() => onRemove(node.name)} />}
        <IconButton icon="close" label="Show the pipeline's settings" onClick={() => onSelect()} />
      </header>
      <div class="inspector-body" key={JSON.stringify([node.name, node.type])}>
        <NotToml draft={draft} />
        {type && <p class="muted">{type.summary}</p>}
        <Diagnostics diagnostics={problems} />
        <Fields form={form} options={own} path={path} unfolded={isBlank(own, node.values) || own.length <= fewKeys} />
        <Fields form={form} options={common} path={path} />
        {type && <UnknownKeys form={form} options={options} path={path} besides="type" />}
      </div>
    </>
  );
}

function PipelineForm({ draft, declarations }: Props) {
  const form = formOf(draft, declarations);
  const options = declarations.pipeline;
  return (
    <>
      <header class="inspector-header">
        <span class="role-icon">
          <Icon name="pipeline" />
        </span>
        <h2>Pipeline settings</h2>
      </header>
      <div class="inspector-body">
        <NotToml draft={draft} />
        <Fields form={form} options={options} path={[]} unfolded />
        <UnknownKeys form={form} options={options} path={[]} besides="nodes" />
      </div>
    </>
  );
}
