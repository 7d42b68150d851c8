import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../helpers/sandbox.js';
import { HttpError } from './server.js';

const FILE = join(ROOT, 'node_modules/@octokit/openapi/generated/api.github.com.json');
const BLANKS = { string: '', integer: 0, number: 0, boolean: false, array: [] };

const operations = new Map();
/** What each `$ref` leads to, and the way back. */
const [targets, refs] = [new Map(), new Map()];
let loading;

/**
 * Serves a route of GitHub's published description, as `github.route` does. A request must keep to
 * that. The handler's answer may hold only fields that it has, and gets the required rest as blanks.
 */
export function documented(github, route, need, handler, isFor?) {
  const serve = async (request) => {
    const operation = await operationOf(route.replace('*}', '}'));
    const unknown = Object.keys(request.query).find((name) => !operation.parameters.includes(name));
    if (unknown) throw new Error(`${route} has no parameter ${unknown}`);
    const fault = operation.faultOfRequest(request.body);
    if (fault) throw new HttpError(422, `Invalid request. ${fault}`);
    return operation.completed(await handler(request), request.reply.status);
  };
  github.route(route, need, serve, isFor);
}

async function operationOf(route) {
  loading ??= import('ajv').then(({ Ajv }) => ({
    ajv: new Ajv({
      ...{ strict: false, validateFormats: false, validateSchema: false, meta: false },
      // Each check runs only a few times, so it is compiling that takes the time.
      ...{ inlineRefs: false, code: { optimize: false } },
    }),
    description: JSON.parse(readFileSync(FILE, 'utf8')),
  }));
  const { ajv, description } = await loading;
  if (operations.has(route)) return operations.get(route);
  const [method, path] = route.split(' ');
  const found = description.paths[path]?.[method.toLowerCase()];
  if (!found) throw new Error(`GitHub has no ${route}`);
  const { parameters = [], requestBody, responses } = resolved(found, description);
  const schemaOf = (part) => part?.content?.['application/json']?.schema;
  const checked = new Map();
  const faultOf = (schema, value) => {
    if (!checked.has(schema)) checked.set(schema, linked(schema, ajv));
    return ajv.validate(checked.get(schema), value) ? undefined : ajv.errorsText();
  };
  const operation = {
    parameters: parameters.map(({ name }) => name),
    faultOfRequest: (body) => requestBody && faultOf(schemaOf(requestBody), body),
    completed(answer, status) {
      if (!responses[status]) throw new Error(`${route} never answers ${status}`);
      const schema = schemaOf(responses[status]);
      const whole = schema && filled(schema, answer);
      const fault = schema && faultOf(schema, whole);
      if (fault) throw new Error(`The answer to ${route} is not GitHub's: ${fault}`);
      return whole;
    },
  };
  operations.set(route, operation);
  return operation;
}

/** With each `$ref` in place, and OpenAPI's `nullable` in JSON Schema's words. */
function resolved(node, description) {
  if (Array.isArray(node)) return node.map((each) => resolved(each, description));
  if (typeof node !== 'object' || node === null) return node;
  if (typeof node.$ref === 'string') {
    if (!targets.has(node.$ref)) {
      const keys = node.$ref.split('/').slice(1);
      const target = keys.reduce((part, key) => part[key], description);
      targets.set(node.$ref, resolved(target, description));
      refs.set(targets.get(node.$ref), keys.join('.'));
    }
    return targets.get(node.$ref);
  }
  const parts = Object.entries(node).filter(([key]) => !['examples', 'nullable'].includes(key));
  const schema = Object.fromEntries(parts.map(([key, part]) => [key, resolved(part, description)]));
  return node.nullable === true ? { anyOf: [{ type: 'null' }, schema], inner: schema } : schema;
}

/** With its shared parts as `$ref`s again, so that Ajv compiles each of them once. */
function linked(node, ajv) {
  if (Array.isArray(node)) return node.map((each) => linked(each, ajv));
  if (typeof node !== 'object' || node === null) return node;
  const $ref = refs.get(node);
  if ($ref && !ajv.schemas[$ref]) ajv.addSchema(linked({ ...node }, ajv), $ref);
  if ($ref) return { $ref };
  const parts = Object.entries(node).filter(([key]) => key !== 'inner');
  return Object.fromEntries(parts.map(([key, part]) => [key, linked(part, ajv)]));
}

function filled(schema, value) {
  if (schema.inner)
    return value === undefined || value === null ? null : filled(schema.inner, value);
  const { type, properties, required = [], items, oneOf, allOf } = schema;
  if (oneOf) {
    const fits = (each) => each.allOf?.[0].properties.type.enum[0] === value?.type;
    return filled(oneOf.find(fits) ?? oneOf[0], value);
  }
  if (allOf) {
    const all = Object.assign({}, ...allOf.map((each) => each.properties));
    return filled(
      { properties: all, required: allOf.flatMap((each) => each.required ?? []) },
      value,
    );
  }
  if (type === 'array' && value) return value.map((item) => filled(items, item));
  if (!properties) return value ?? schema.enum?.[0] ?? BLANKS[type] ?? {};
  const given = Object.keys(value ?? {}).filter((key) => value[key] !== undefined);
  const invented = given.find((key) => !(key in properties));
  if (invented) throw new Error(`GitHub's answer has no field ${invented}`);
  const keys = [...new Set([...required, ...given])];
  return Object.fromEntries(keys.map((key) => [key, filled(properties[key] ?? {}, value?.[key])]));
}
