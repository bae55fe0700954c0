import "./styles/index.css";
import { render } from "preact";
import { App } from "./shell/app";
import { applyTheme } from "./shell/theme";
import { takeTokenFromLink } from "./shell/token";

takeTokenFromLink();
applyTheme();
render(<App />, document.body);
