import { DocumentError } from './error.ts';
import { type Document, type ParseOptions, parseDocuments } from './parse.ts';
import { readText } from './text.ts';

/** The value of a file that holds one YAML or JSON document, such as a kubeconfig. Undefined if the file is empty. */
export async function readDocument(path: string): Promise<unknown> {
  return onlyDocument(await readText(path), path)?.value;
}

export function onlyDocument(text: string, file: string, options?: ParseOptions): Document | undefined {
  const [first, second] = parseDocuments(text, file, options);
  if (second)
    throw new DocumentError(second.locator.positionOf([]), 'a second document starts here; expected only one');
  return first;
}
