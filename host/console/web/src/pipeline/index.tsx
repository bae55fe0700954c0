import { api, ApiError, type Session } from "../api";
import { useLoad } from "../load";
import { may, useSession } from "../session";
import { Loaded } from "../ui";
import { loadDeclarations } from "./declarations";
import { Draft } from "./draft";
import { scopeOf } from "./form";
import "./styles/index.css";
import { unlessMissing } from "./saving";
import { placedWithoutReturns, withoutReturns } from "./text";
import { tomlSetup } from "./toml-setup";
import { type Opened, Workbench } from "./workbench";

/** A pipeline that is not saved yet, in a domain in which the user may save it. */
async function newPipeline(file: string, session: Session) {
  const domain = ["default", ...session.domains].find((name) => may(session, "editor", name));
  if (domain === undefined) throw new ApiError(404, `There is no pipeline ${file} that you can see.`);
  const text = domain === "default" ? "" : `domain = ${JSON.stringify(domain)}\n`;
  return { ...(await api.checkDraft(file, text)), text, revision: "", can_edit: true, last_run: null };
}

async function open(file: string, session: Session): Promise<Opened> {
  const [declarations, saved] = await Promise.all([loadDeclarations(), unlessMissing(api.pipeline(file))]);
  const pipeline = saved ?? (await newPipeline(file, session));
  const outline = placedWithoutReturns(pipeline, pipeline.text);
  const draft = new Draft(file, withoutReturns(pipeline.text), outline, pipeline.can_edit, (made) => tomlSetup(() => scopeOf(made, declarations)));
  return { draft, declarations, stored: pipeline, lastRun: pipeline.last_run };
}

/** The page at #/pipeline?file=. `node=` selects a node. It fills main, a flex column. */
export function PipelinePage({ file }: { file: string }) {
  const session = useSession();
  const load = useLoad(() => open(file, session), [file]);
  return <Loaded load={load}>{(opened) => <Workbench key={file} {...opened} />}</Loaded>;
}
