/** XML as plain data, and the pieces of a schema for it. */
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { z } from 'zod';
import { section } from '../contract/settings/fields.ts';

export function requireXml(text: string): void {
  const validity = XMLValidator.validate(text.trimStart());
  if (validity !== true) throw new Error(`Line ${validity.err.line}: ${validity.err.msg}`);
}

export function parseXml(text: string) {
  requireXml(text);
  return new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(text);
}

/** The parser gives an element without attributes or children as ''. */
export const element = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value || {}, z.looseObject(shape));

export const many = <Item extends z.ZodType>(item: Item, most = 1000) =>
  section(
    z.preprocess((value) => [value].flat(), z.array(item).max(most)),
    [],
  );
