import { PageHeader } from "../ui";

/** The page at #/pipeline?file=. It is a child of main, a flex column as high as the window below the top bar. */
export function PipelinePage({ file }: { file: string }) {
  return <PageHeader title={file} />;
}
