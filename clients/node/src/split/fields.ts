import { UnsupportedError } from "../errors.js";
import type { Details } from "../results.js";
import { keyOf } from "./ranks.js";
import type { Definition } from "./shards.js";

/** What `cap` and groups go by. */
export type FieldValue = Buffer | number;

const LONGEST_TEXT = 512;

export function keyOfValue(value: FieldValue): string | number {
  return typeof value === "number" ? value : keyOf(value);
}

/** An item's values of a field, as the server reads them: none where its data does not fit. */
export function valuesOf(
  row: Details<Buffer>,
  field: string,
  definition: Definition,
): FieldValue[] {
  if (field === "tags") return row.tags;
  const { data } = row;
  const value = typeof data === "object" && !Array.isArray(data) ? data?.[field] : undefined;
  switch (definition.fields?.[field]) {
    case "text":
      return typeof value === "string" && Buffer.byteLength(value) <= LONGEST_TEXT
        ? [Buffer.from(value)]
        : [];
    case "number":
      return typeof value === "number" || typeof value === "bigint" ? [Number(value)] : [];
    case "boolean":
      return typeof value === "boolean" || value === 0 || value === 1 ? [Number(value)] : [];
    case "time":
      throw new UnsupportedError(
        "A split board can't cap by a time, or group a capped list by one",
      );
    default:
      return [];
  }
}
