// Reads the search box, which may hold names of forms, a GPU, and words.
const LONGEST_CHIP = 4; // words, as in "RTX PRO 6000 Blackwell"
const OVERLOAD = /\.(p\d+|v\d+[a-z]+\d+|i\d+)$/;
const MEMORY = /^\d+gb$/;

const normalise = (name) => name.toLowerCase().replace(/[\s_-]/g, "");

// The same for every order of qualifiers that the assembler takes as the same.
function makeKey(name, vendor) {
  const [head, ...words] = name.split(".");
  const once = words.filter((word, index) => !vendor.repeatable.includes(word) || words.indexOf(word) === index);
  const rank = (word) => Object.hasOwn(vendor.ordered, word) ? `~${vendor.ordered[word]}` : word;
  once.sort((one, other) => (rank(one) > rank(other)) - (rank(one) < rank(other)));
  return [vendor.name, head, ...once].join(".").toLowerCase();
}

let formsByKey = null;

function indexNames() {
  const index = new Map();
  for (const form of forms) {
    for (const name of new Set([form.id, form.opcode, ...form.names])) {
      const key = name.startsWith("llvm.") ? name : makeKey(name, vendors.get(form.vendor));
      if (!index.has(key)) index.set(key, []);
      index.get(key).push(form);
    }
  }
  return index;
}

function findByName(name) {
  formsByKey ??= indexNames();
  if (!name.startsWith("llvm.")) return data.vendors.flatMap((vendor) => formsByKey.get(makeKey(name, vendor)) || []);
  if (formsByKey.has(name)) return formsByKey.get(name);
  return OVERLOAD.test(name) ? findByName(name.replace(OVERLOAD, "")) : [];
}

// Returns the first chip among the words, and the words that are left.
function takeChip(words) {
  for (let start = 0; start < words.length; start++) {
    for (let length = LONGEST_CHIP; length > 0; length--) {
      const chip = chips.get(normalise(words.slice(start, start + length).join("")));
      if (!chip) continue;
      const fillers = vendors.get(chip.vendor)?.gpu_words || [];
      const rest = [...words.slice(0, start), ...words.slice(start + length)];
      return [chip, rest.filter((word) => !fillers.includes(word) && !MEMORY.test(word))];
    }
  }
  return [null, words];
}

function readSearch(text) {
  const tokens = text.replace(/\\[nt]/g, " ").match(/[\w.:+/]+/g) || [];
  const named = new Set(tokens.flatMap(findByName));
  // Beside a name, the other words are its operands.
  if (named.size) return { named, chip: null, words: [] };
  const [chip, words] = takeChip(tokens.map((token) => token.toLowerCase()));
  return { named: null, chip, words };
}

// A form has some words only on some targets, such as the types that a descriptor may choose.
function fitsSearch(form, search, choice) {
  if (search.named) return search.named.has(form);
  return search.words.every((word) => form.text.includes(word)
    || form.words.some(([limits, words]) => ` ${stored[words]}`.includes(` ${word}`) && (!choice || existsIn(stored[limits], choice))));
}
