import { writeJson } from "./json.js";

type Scalar = string | number | bigint | boolean | Date | null;

/** The value of a `$name`. A `Date` goes as milliseconds. */
export type Param = Scalar | readonly Scalar[];

/** An expression whose values travel apart from its text. */
export interface Expression {
  strings: readonly string[];
  values: readonly Param[];
}

/** Tags a `filter` or `by`, so that each value in it is sent as a parameter, never as code. */
export function expr(strings: TemplateStringsArray, ...values: Param[]): Expression {
  return { strings, values };
}

export function expressionArguments(keyword: string, expression: string | Expression): string[] {
  if (typeof expression === "string") return [keyword, expression];
  const name = (index: number) => `_${keyword}_${index}`;
  return [
    keyword,
    expression.strings.reduce((text, next, index) => `${text} $${name(index - 1)} ${next}`),
    ...expression.values.flatMap((value, index) => paramArguments(name(index), value)),
  ];
}

export function paramArguments(name: string, value: Param): string[] {
  return ["PARAM", name, spell(value)];
}

function spell(value: Param): string {
  if (Array.isArray(value)) return `[${value.map(spell).join()}]`;
  if (value instanceof Date) return String(value.getTime());
  return writeJson(value);
}
