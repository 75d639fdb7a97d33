/** An Avro record's schema. A field is its name and type, and maybe its default. */
export function avroRecord(name, ...fields) {
  const described = fields.map(([field, type, otherwise]) => ({ name: field, type, default: otherwise }));
  return JSON.stringify({ type: "record", name, fields: described });
}

/** Gives the schema's id. */
export async function register(broker, subject, schema, more) {
  return (await broker.http("POST", `/subjects/${encodeURIComponent(subject)}/versions`, { schema, ...more })).id;
}
