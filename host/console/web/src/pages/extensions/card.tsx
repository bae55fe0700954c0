import { useState } from "preact/hooks";
import { api, type Extension } from "../../api";
import { useLoad } from "../../load";
import { may, useSession } from "../../session";
import { Badge, Button, ConfirmDialog, Loaded, Notice, toast, useAction } from "../../ui";

interface Props {
  extension: Extension;
  onChange: () => void;
}

export function ExtensionCard({ extension, onChange }: Props) {
  const { name, sha256 } = extension;
  const session = useSession();
  const [removing, setRemoving] = useState(false);
  const [open, setOpen] = useState(false);
  async function remove() {
    await api.removeExtension(name);
    toast(`Removed ${name}`);
    onChange();
  }
  return (
    <section class="card extension" aria-label={name}>
      <header class="row">
        <h2>{name}</h2>
        <Badge>{extension.runtime}</Badge>
        {extension.sandboxed ? (
          <Badge tone="success" icon="shield">Sandboxed</Badge>
        ) : (
          <Badge tone="warning" icon="warning">Runs with the server's rights</Badge>
        )}
        {may(session, "admin", "*") && (
          <Button small icon="trash" aria-label={`Remove ${name}`} onClick={() => setRemoving(true)}>
            Remove
          </Button>
        )}
      </header>
      {extension.problem && <Notice tone="danger">{extension.problem}</Notice>}
      <dl>
        <dt>Granted to</dt>
        <dd>
          <Grants extension={extension} onChange={onChange} />
        </dd>
        <dt>Limits</dt>
        <dd>{extension.limits || "None"}</dd>
        <dt>SHA-256</dt>
        <dd class="mono">{sha256}</dd>
      </dl>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Classes and functions</summary>
        {open && <Offers key={sha256} name={name} />}
      </details>
      {removing && (
        <ConfirmDialog title={`Remove ${name}?`} confirm="Remove" onConfirm={remove} onClose={() => setRemoving(false)}>
          Its grants go with it, and the pipelines that use it will fail until it is registered and granted again.
        </ConfirmDialog>
      )}
    </section>
  );
}

function Grants({ extension: { name, domains: granted }, onChange }: Props) {
  const session = useSession();
  const [, act] = useAction();
  const domains = [...new Set([...session.domains, ...granted])].sort().filter((one) => granted.includes(one) || may(session, "admin", one));
  async function change(domain: string, grant: boolean) {
    await api.setGrant(name, domain, grant);
    toast(grant ? `Granted ${name} to ${domain}` : `Revoked ${name} from ${domain}`);
    onChange();
  }
  return (
    <div class="row">
      {!domains.length && <span class="muted">No domain</span>}
      {domains.map((domain) => {
        const has = granted.includes(domain);
        return may(session, "admin", domain) ? (
          <Button
            key={domain}
            small
            icon={has ? "check" : "plus"}
            aria-pressed={has}
            title={has ? `Revoke from ${domain}` : `Grant to ${domain}`}
            onClick={() => act(() => change(domain, !has))}
          >
            {domain}
          </Button>
        ) : (
          <Badge key={domain} tone="accent" icon="check">{domain}</Badge>
        );
      })}
    </div>
  );
}

function Offers({ name }: { name: string }) {
  return (
    <Loaded load={useLoad(() => api.extension(name), [name])}>
      {({ classes, functions }) => (
        <ul class="offers">
          {Object.entries({ class: classes, function: functions }).flatMap(([kind, offers]) =>
            offers.map((offer) => (
              <li>
                <Badge>{kind}</Badge> <code>{offer.name}</code> <span class="muted">{offer.summary}</span>
              </li>
            )),
          )}
          {!classes.length && !functions.length && <li class="muted">It declares none.</li>}
        </ul>
      )}
    </Loaded>
  );
}
