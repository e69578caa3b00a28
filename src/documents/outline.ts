import { EVENT_ID, type Event, getScalarValue } from 'js-yaml';

export type DocumentPath = readonly (string | number)[];

/** Where a value is written. A map's entry starts at its key. */
export interface Outline {
  readonly offset: number;
  /** A scalar as written, before it became a number or a boolean. */
  readonly text?: string | undefined;
  readonly children?: Map<string, Outline> | undefined;
}

/** One outline for each document in the events. Aliases and merged keys lead to where the anchor is. */
export function outlineDocuments(events: readonly Event[], source: string): Outline[] {
  const anchors = new Map<string, Outline>();
  let next = 0;
  const atEnd = (): boolean => (events[next]?.type ?? EVENT_ID.POP) === EVENT_ID.POP;

  const readEntry = (entries: Map<string, Outline>): void => {
    const key = readNode();
    const value = readNode();
    if (key.text !== '<<') {
      entries.set(key.text ?? '', { ...value, offset: key.offset });
      return;
    }
    const isList = value.children?.get('0')?.children !== undefined;
    for (const merged of isList ? (value.children?.values() ?? []) : [value]) {
      for (const [name, entry] of merged.children ?? []) if (!entries.has(name)) entries.set(name, entry);
    }
  };

  const readNode = (): Outline => {
    const event = events[next++];
    if (!event || !('anchorStart' in event)) return { offset: -1 };
    const anchor = event.anchorStart < 0 ? undefined : source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return { ...anchors.get(anchor ?? ''), offset: event.anchorStart };
    const node: Outline =
      event.type === EVENT_ID.SCALAR
        ? { offset: event.valueStart, text: getScalarValue(source, event) }
        : { offset: event.start, children: new Map() };
    if (anchor !== undefined) anchors.set(anchor, node);
    if (!node.children) return node;
    while (!atEnd()) {
      if (event.type === EVENT_ID.MAPPING) readEntry(node.children);
      else node.children.set(String(node.children.size), readNode());
    }
    next++;
    return node;
  };

  const documents: Outline[] = [];
  while (next < events.length) {
    if (events[next++]?.type === EVENT_ID.DOCUMENT) documents.push(readNode());
  }
  return documents;
}

/** Follows a path as far as it is written. The offset is that of the last step found, and the text is the path's own. */
export function follow(root: Outline, path: DocumentPath): Outline {
  let node = root;
  for (const step of path) {
    const child = node.children?.get(String(step));
    if (!child) return { offset: node.offset };
    // An empty list item has no place of its own.
    node = child.offset < 0 ? { ...child, offset: node.offset } : child;
  }
  return node;
}

/** Turns offsets into line numbers. The text is searched for line ends on the first call. */
export function lineFinder(text: string): (offset: number) => number {
  let ends: number[] | undefined;
  return (offset) => {
    ends ??= Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index);
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ends[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}
