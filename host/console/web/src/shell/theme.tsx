import { useState } from "preact/hooks";
import { recall, remember } from "../storage";
import { IconButton } from "../ui";

const themes = [
  { id: "", icon: "screen", name: "the system's" },
  { id: "light", icon: "sun", name: "light" },
  { id: "dark", icon: "moon", name: "dark" },
] as const;

export function applyTheme() {
  document.documentElement.dataset.theme = recall("theme");
}

export function ThemeToggle() {
  const [id, setId] = useState(recall("theme"));
  const theme = themes.find((one) => one.id === id) ?? themes[0];
  const next = themes[themes.indexOf(theme) + 1] ?? themes[0];
  function change() {
    remember("theme", next.id);
    setId(next.id);
    applyTheme();
  }
  return <IconButton icon={theme.icon} label={`Theme: ${theme.name}. Change to ${next.name}`} onClick={change} />;
}
