// What schemas are called, and whose rights they have.
/** @import { RecordSchema } from "../../millrace.js" */

/** @type {Record<string, string>} */
export const FORMATS = { AVRO: "Avro", PROTOBUF: "Protobuf", JSON: "JSON Schema" };

/** The registry leaves out Avro. */
export const formatName = (type = "AVRO") => FORMATS[type] ?? type;

/** @param {RecordSchema} schema */
export const schemaLabel = ({ id, type }) => `${formatName(type)} #${id}`;

/** @type {(subject: string) => string} The topic whose ACLs a subject has. */
export const topicOf = (subject) => subject.replace(/(?<=.)-(key|value)$/s, "");
