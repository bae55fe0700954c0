import "./extensions.css";
import { useState } from "preact/hooks";
import { api } from "../../api";
import { useLoad } from "../../load";
import { may, useSession } from "../../session";
import { Button, Empty, Loaded, PageHeader } from "../../ui";
import { DomainFilter, isFiltered, NoMatches, type PageProps } from "../filters";
import { ExtensionCard } from "./card";
import { Upload } from "./upload";

export function ExtensionsPage({ query }: PageProps) {
  const filters = { domain: query.domain };
  const load = useLoad(() => api.extensions(filters), [filters]);
  const [uploading, setUploading] = useState(false);
  const upload = may(useSession(), "admin", "*") && (
    <Button variant="primary" icon="upload" onClick={() => setUploading(true)}>
      Upload a module
    </Button>
  );
  return (
    <div class="page">
      <PageHeader title="Extensions" summary="Plugins, and the domains whose pipelines may use them">
        <DomainFilter query={query} />
        {upload}
      </PageHeader>
      <Loaded load={load}>
        {(extensions) =>
          extensions.length ? (
            extensions.map((extension) => <ExtensionCard key={extension.name} extension={extension} onChange={load.reload} />)
          ) : isFiltered(filters) ? (
            <NoMatches things="extensions" filters={filters} />
          ) : (
            <div class="card">
              <Empty icon="extension" title="No extensions yet" action={upload}>
                An extension adds nodes and functions of your own. An admin registers one, here or with <code>weft plugin add</code>, and grants
                it to domains.
              </Empty>
            </div>
          )
        }
      </Loaded>
      {uploading && <Upload onDone={load.reload} onClose={() => setUploading(false)} />}
    </div>
  );
}
