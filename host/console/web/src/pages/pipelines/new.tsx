import { useState } from "preact/hooks";
import { api, ApiError } from "../../api";
import { navigate } from "../../router";
import { may, useSession } from "../../session";
import { Dialog, Field, Select, TextInput } from "../../ui";

export function NewPipeline(props: { domain?: string; onClose: () => void }) {
  const session = useSession();
  const known = new Set([...session.domains, "default", ...session.roles.map((held) => held.domain)]);
  const domains = [...known].filter((domain) => domain !== "*" && may(session, "editor", domain));
  const [name, setName] = useState("");
  const [domain, setDomain] = useState(domains.find((one) => one === props.domain) ?? domains[0] ?? "");
  const [comment, setComment] = useState("");
  const file = `pipelines/${name || "NAME"}.toml`;

  async function create() {
    // JSON's strings are TOML's too.
    const lines = Object.entries({ domain, comment }).map(([key, value]) => value && `${key} = ${JSON.stringify(value)}\n`);
    try {
      await api.savePipeline(file, lines.join(""), "");
    } catch (error) {
      throw error instanceof ApiError && error.status === 409 ? new Error(`${file} exists already. Choose another name.`) : error;
    }
    navigate("/pipeline", { file });
  }

  return (
    <Dialog title="New pipeline" submit="Create" onSubmit={create} onClose={props.onClose}>
      <Field label="Name" hint={`Letters, digits, _ and -. It is saved as ${file}.`}>
        <TextInput name="name" required pattern="[A-Za-z0-9_][A-Za-z0-9_\-]*" maxLength={100} value={name} onValue={setName} />
      </Field>
      <Field label="Domain" hint="It decides who may see and change the pipeline.">
        <Select name="domain" value={domain} options={domains} onValue={setDomain} />
      </Field>
      <Field label="Description (optional)">
        <TextInput name="comment" value={comment} onValue={setComment} />
      </Field>
    </Dialog>
  );
}
