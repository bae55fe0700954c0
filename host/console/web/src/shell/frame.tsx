import "./shell.css";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { href, type Route, useRoute } from "../router";
import { useSession } from "../session";
import { ErrorState, Icon, IconButton } from "../ui";
import { pageFor, sections } from "./routes";
import { SearchBox } from "./search-box";
import { ThemeToggle } from "./theme";

export function Frame({ onSignOut }: { onSignOut: () => void }) {
  const route = useRoute();
  const session = useSession();
  const main = useRef<HTMLElement>(null);
  const { path, query } = route;
  const place = JSON.stringify([path, path === "/pipeline" && query.file, path === "/table" && query.name, query.id]);
  const lastPlace = useRef(place);
  useEffect(() => {
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    main.current?.scrollTo(0, 0);
    if (path !== "/search") main.current?.focus();
  }, [place]);

  function skip(event: Event) {
    event.preventDefault();
    main.current?.focus();
  }

  const roles = session.roles.map(({ role, domain }) => `${role} of ${domain === "*" ? "all domains" : domain}`).join(", ");
  return (
    <div class="frame">
      <a class="skip-link button primary" href={href(path, query)} onClick={skip}>
        Skip to the content
      </a>
      <Sidebar route={route} />
      <header class="top-bar">
        <SearchBox route={route} />
        <div class="who" title={roles}>
          <strong>{session.name}</strong>
          <span>{roles}</span>
        </div>
        <ThemeToggle />
        <IconButton icon="exit" label="Sign out" onClick={onSignOut} />
      </header>
      <main ref={main} tabIndex={-1}>
        <Page key={place} route={route} />
      </main>
    </div>
  );
}

function Page({ route }: { route: Route }) {
  const [error, reset] = useErrorBoundary((failure) => console.error(failure));
  return <>{error ? <ErrorState error={error} retry={reset} /> : pageFor(route)}</>;
}

function Sidebar({ route: { path, query } }: { route: Route }) {
  const { workspace, version } = useSession();
  return (
    <nav class="sidebar" aria-label="Sections">
      <div class="brand" title={workspace}>
        <img src="logo.svg" alt="" width={28} height={28} />
        <div>
          <strong>weft</strong>
          <span>{workspace}</span>
        </div>
      </div>
      {sections.map((section) => (
        <a
          key={section.path}
          class="nav-link"
          href={href(section.path, { domain: query.domain, tag: query.tag })}
          title={section.label}
          aria-current={path === section.path || path === section.item ? "page" : undefined}
        >
          <Icon name={section.icon} size={18} />
          <span>{section.label}</span>
        </a>
      ))}
      <div class="about">
        <span title={version}>weft {version}</span>
        <a href="licenses.txt" target="_blank" rel="noopener">
          Licences
        </a>
      </div>
    </nav>
  );
}
