import { href } from "../router";
import { Icon } from "../ui";
import type { PageProps } from "./filters";

export const pageSize = 50;

/** Links through a list that is newest first. Items holds one more than a page if there are older ones. */
export function Pager({ path, query, items }: PageProps & { path: string; items: { id: string | number }[] }) {
  const last = items.length > pageSize ? items[pageSize - 1] : undefined;
  if (!last && !query.before) return null;
  const toTop = () => document.querySelector("main")?.scrollTo(0, 0);
  return (
    <nav class="row pager" aria-label="Pages" onClick={toTop}>
      {query.before && (
        <a class="button" href={href(path, { ...query, before: "" })}>
          <Icon name="left" /> Newest
        </a>
      )}
      {last && (
        <a class="button" href={href(path, { ...query, before: last.id })}>
          Older <Icon name="right" />
        </a>
      )}
    </nav>
  );
}
