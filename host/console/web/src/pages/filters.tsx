import { type Route, setQuery } from "../router";
import { useSession } from "../session";
import { Button, Empty, Select } from "../ui";

export interface PageProps {
  query: Route["query"];
}

/** A choice that is kept in the URL under name. Changing it starts the list from its first page. */
export function Filter({ query, name, all, options }: PageProps & { name: string; all: string; options: string[] }) {
  return (
    <Select
      aria-label={`Filter by ${name}`}
      class={query[name] ? "input filtering" : "input"}
      value={query[name] ?? ""}
      options={[["", all], ...options]}
      onValue={(value) => setQuery({ [name]: value, before: "" })}
    />
  );
}

export function DomainFilter({ query }: PageProps) {
  return <Filter query={query} name="domain" all="All domains" options={useSession().domains} />;
}

export function DomainAndTagFilters({ query }: PageProps) {
  const { tags } = useSession();
  return (
    <>
      <DomainFilter query={query} />
      {(tags.length > 0 || query.tag) && <Filter query={query} name="tag" all="All tags" options={tags} />}
    </>
  );
}

export const isFiltered = (filters: Route["query"]) => Object.values(filters).some(Boolean);

export function NoMatches({ things, filters }: { things: string; filters: Route["query"] }) {
  const set = Object.entries(filters).filter(([, value]) => value);
  const clear = () => setQuery(Object.fromEntries(set.map(([key]) => [key, ""])));
  return (
    <div class="card">
      <Empty icon="search" title={`No ${things} match`} action={<Button onClick={clear}>Clear the filters</Button>}>
        The list is filtered by {set.map(([key, value]) => `${key} “${value}”`).join(" and ")}.
      </Empty>
    </div>
  );
}
