import {
  boolYaml11Tag,
  CORE_SCHEMA,
  defineMappingTag,
  defineScalarTag,
  defineSequenceTag,
  FAILSAFE_SCHEMA,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  nullYaml11Tag,
  type Schema,
  seqTag,
} from 'js-yaml';

const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const PREFIXED = /^([-+]?)(0x[\da-f]+|0b[01]+|0o[0-7]+|0[0-7]+)$/i;

/** kubectl departs from YAML 1.1 here: `20:00` is text and not base 60, while `1e3` and `0o17` are numbers. */
function resolveNumber(source: string): number | typeof NOT_RESOLVED {
  const digits = source.replaceAll('_', '');
  const [, sign, prefixed] = PREFIXED.exec(digits) ?? [];
  if (prefixed !== undefined) return (sign === '-' ? -1 : 1) * Number(prefixed.replace(/^0(?=\d)/, '0o'));
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : NOT_RESOLVED;
}

const neverWritten = (): boolean => false;
const numberTag = {
  implicitFirstChars: '-+.0123456789'.split(''),
  resolve: resolveNumber,
  identify: neverWritten,
};

/** kubectl reads through tags that it does not know, such as CloudFormation's `!Ref`. */
const anyOtherTag = ['!', 'tag:'].flatMap((prefix) => [
  defineScalarTag(prefix, { matchByTagPrefix: true, resolve: (source) => source, identify: neverWritten }),
  defineSequenceTag(prefix, { ...seqTag, matchByTagPrefix: true, finalize: undefined }),
  defineMappingTag(prefix, { ...mapTag, matchByTagPrefix: true, finalize: undefined }),
]);

/** Values as kubectl reads them: `yes` and `off` are booleans, and dates stay text. */
export const KUBECTL_SCHEMA: Schema = FAILSAFE_SCHEMA.withTags(
  nullYaml11Tag,
  boolYaml11Tag,
  defineScalarTag('tag:yaml.org,2002:int', { ...numberTag, implicit: true }),
  defineScalarTag('tag:yaml.org,2002:float', numberTag),
  mergeTag,
  anyOtherTag,
);

/** YAML 1.2 with merge keys, in which Norway's calendar can be called `no`. */
export const STRICT_SCHEMA: Schema = CORE_SCHEMA.withTags(mergeTag);
