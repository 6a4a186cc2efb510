/** Writes the API reference in Markdown, from the OpenAPI document and the events' JSON Schema. */

const INTRO = `# API reference

Generated from the same definitions as [openapi.json](../schema/openapi.json), which a service also gives at \`/openapi.json\`.
[HTTP](http.md) has the conventions. In the library, \`drover.call(name, fields)\` reaches each operation by its name here, and
\`feed\`, \`download\` and \`upload\` reach those that stream. The last three are the [adapters](adapters.md)' routes, and only for HTTP.`;

export function apiReference({ paths, components }, events) {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, route: `${method.toUpperCase()} ${path}` })),
  );
  const contents = operations.map(({ operationId, route }) => [
    `[${operationId}](#${operationId.toLowerCase()})`,
    code(route),
  ]);
  const types = Object.entries(components.schemas).filter(([name]) => name !== "Event");
  const sections = [
    INTRO,
    table(["Operation", "Route"], contents),
    "## Operations",
    ...operations.flatMap(describeOperation),
    "## Types",
    ...types.flatMap(([name, schema]) => [`### ${name}`, schema.description, ...variantsOf(schema).map(fieldTable)]),
    "### Event",
    "A stored event also has `id`, which rises within its thread, and `threadId`, `turnId` and `at`.",
    ...variantsOf(events).flatMap(({ description, properties: { type, ...properties }, required }) => [
      `#### ${type.const}`,
      description,
      fieldTable({ properties, required }),
    ]),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function describeOperation({ operationId, route, summary, parameters, requestBody, responses }) {
  const query = parameters.filter((parameter) => parameter.in === "query");
  const input = requestBody?.content["application/json"]?.schema ?? {
    properties: Object.fromEntries(query.map(({ name, schema }) => [name, schema])),
    required: query.filter(({ required }) => required).map(({ name }) => name),
  };
  const replies = Object.entries(responses).filter(([status]) => status !== "default");
  const described = replies.map(([status, { content = {} }]) => {
    const [[media, { schema } = {}] = []] = Object.entries(content);
    if (!media) return status;
    if (media === "application/octet-stream") return `${status}, bytes`;
    return `${status}, ${media === "text/event-stream" ? "a stream of " : ""}${typeOf(schema, 2)}`;
  });
  return [`### ${operationId}`, `${code(route)}. ${summary}.`, fieldTable(input), `Reply: ${described.join("; or ")}`];
}

function fieldTable({ properties = {}, required = [] }) {
  const rows = Object.entries(properties).map(([name, schema]) => {
    const { description = "", default: preset } = { ...variantsOf(schema)[0], ...schema };
    const note = preset === undefined ? "" : ` Default: ${code(JSON.stringify(preset))}.`;
    return [code(required.includes(name) ? name : `${name}?`), typeOf(schema, 1), (description + note).trim()];
  });
  return rows.length > 0 ? table(["Field", "Type", "Meaning"], rows) : "";
}

/** Objects are spelled out `depth` levels deep. */
function typeOf(schema, depth) {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return `[${name}](#${name.toLowerCase()})`;
  if (schema.enum || "const" in schema) return (schema.enum ?? [schema.const]).map(code).join(", ");
  if (variantsOf(schema)[0] !== schema)
    return [...new Set(variantsOf(schema).map((each) => typeOf(each, depth)))].join(" or ");
  if (schema.type === "array") return `list of ${typeOf(schema.items ?? {}, depth)}`;
  if (!schema.properties || depth === 0) return [schema.type ?? "any"].flat().join(" or ");
  const fields = Object.entries(schema.properties).map(
    ([field, inner]) => `${field}${schema.required?.includes(field) ? "" : "?"}: ${typeOf(inner, depth - 1)}`,
  );
  return `{ ${fields.join("; ")} }`;
}

function variantsOf(schema) {
  return schema.anyOf ?? schema.oneOf ?? [schema];
}

function table(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

function code(text) {
  return `\`${text}\``;
}
