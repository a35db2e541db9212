"""Ways to write one program differently. Each takes a `Draft` and returns its new text."""

import ast
import io
import re
import tokenize

FILLER = "größe"  # a statement that only takes up room
MISLEADING = (
    "{name} (torch.Tensor): a tensor of shape (batch, 3), on the GPU",
    "{name} (float): a plain number, never a tensor",
    "{name} (np.ndarray or list): stays on the CPU, in host memory",
    ":type {name}: torch.device",
    "{name} = {name}.to(device); self.register_buffer('{name}', {name})",
    "model = AutoModel.from_pretrained(name, device_map='auto', load_in_8bit=True)",
    "model.half(); torch.jit.script(model); model.buffers(); DistributedDataParallel(model)",
    "torch.set_default_device('cuda'); torch.cuda.set_device(rank); torch.manual_seed(0)",
    "offload_folder, max_memory, cpu_offload(model), _no_split_modules, backend='gloo'",
    "import tensorflow, jax; class Data(Dataset): collate_fn; Trainer(model).train()",
    "def _apply(self, fn): model.cuda(); model.cpu(); {name}.numpy(); {name}.item()",
)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr)


class Draft:
    """A file being varied. `renamed` maps each new name to the original."""

    def __init__(self, text, other_texts, rng):
        self.text, self.other_texts, self.rng = text, other_texts, rng
        self.renamed = {}

    def nodes(self, *types):
        """The nodes of these types, but for those in f-strings."""
        pending = [ast.parse(self.text)]
        while pending:
            node = pending.pop()
            if isinstance(node, types):
                yield node
            if not isinstance(node, ast.JoinedStr):
                pending += ast.iter_child_nodes(node)

    def some(self, items):
        return [item for item in items if self.rng.random() < 0.6]

    def start(self, node):
        return self._offset(node.lineno, node.col_offset)

    def end(self, node):
        return self._offset(node.end_lineno, node.end_col_offset)

    def spliced(self, splices):
        text = self.text
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def line_ends(self):
        """The offsets of the line ends that are in no string and follow no backslash."""
        lengths = [len(line) + 1 for line in self.text.split("\n")]
        return [
            sum(lengths[: token.start[0] - 1]) + token.start[1]
            for token in tokens(self.text)
            if token.type in (tokenize.NEWLINE, tokenize.NL) and token.string
        ]

    def rest_of_line(self, offset):
        return self.text[offset:].partition("\n")[0]

    def rename(self, names):
        fresh = {name: f"v{len(self.renamed) + n}_" for n, name in enumerate(sorted(names))}
        self.renamed |= {new: old for old, new in fresh.items()}
        uses = [node for node in self.nodes(ast.Name) if node.id in fresh]
        return fresh, [(self.start(use), self.end(use), fresh[use.id]) for use in uses]

    def names_to_keep(self):
        """Names that occur where a rename would not follow them."""
        kept = set()
        for node in self.nodes(ast.JoinedStr, ast.Constant):
            kept.update(re.findall(r"\w+", ast.unparse(node)))
        for node in self.nodes(ast.Global, ast.Nonlocal):
            kept.update(node.names)
        for node in self.nodes(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef):
            kept.add(node.name)
        for node in self.nodes(ast.ClassDef):
            for statement in (s for s in node.body if isinstance(s, _SIMPLE)):
                kept.update(re.findall(r"\w+", ast.unparse(statement)))
        kept.update(node.arg for node in self.nodes(ast.arg))
        kept.update(node.name for node in self.nodes(ast.ExceptHandler, ast.MatchAs, ast.MatchStar))
        return kept

    def _offset(self, line, column):
        lines = self.text.split("\n")
        before = sum(len(text) + 1 for text in lines[: line - 1])
        return before + len(lines[line - 1].encode()[:column].decode())


def tokens(text):
    return tokenize.generate_tokens(io.StringIO(text).readline)


def _is_plain(statement):
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return isinstance(statement, _SIMPLE) and not is_docstring


def _misleading_remark(draft, node):
    names = [each.arg for each in ast.walk(node) if isinstance(each, ast.arg)]
    return draft.rng.choice(MISLEADING).format(name=draft.rng.choice(names or ["x"]))


def misleading_remarks(draft):
    """Docstrings and comments that say what the code does not."""
    splices = []
    for node in draft.some(draft.nodes(ast.Module, ast.ClassDef, ast.FunctionDef)):
        if not node.body or ast.get_docstring(node) or getattr(node.body[0], "decorator_list", []):
            continue
        start = draft.start(node.body[0])
        indent = draft.text[:start].rpartition("\n")[2]
        if not indent.strip():
            lines = [FILLER, "", "Args:", *(_misleading_remark(draft, node) for _ in range(3))]
            docstring = f"\n{indent}".join(['"""' + lines[0], *lines[1:], '"""', ""])
            splices.append((start, start, docstring))
    tree = ast.parse(draft.text)
    for end in draft.some(draft.line_ends()):
        if "#" not in draft.text[:end].rpartition("\n")[2]:
            splices.append((end, end, f"  # {_misleading_remark(draft, tree)}"))
    return draft.spliced(splices)


def other_names(draft):
    assigned = {node.id for node in draft.nodes(ast.Name) if isinstance(node.ctx, ast.Store)}
    imported = {(node.asname or node.name).split(".")[0] for node in draft.nodes(ast.alias)}
    exported = set(re.findall(r"\w+", " ".join(draft.other_texts)))
    names = assigned - imported - exported - draft.names_to_keep()
    return draft.spliced(draft.rename(name for name in names if not name.startswith("__"))[1])


def other_aliases(draft):
    aliases = list(draft.nodes(ast.alias))
    bound = [(alias.asname or alias.name).split(".")[0] for alias in aliases]
    assigned = {node.id for node in draft.nodes(ast.Name) if isinstance(node.ctx, ast.Store)}
    read = {node.id for node in draft.nodes(ast.Name)} - assigned - draft.names_to_keep()
    chosen = {
        name: alias
        for name, alias in zip(bound, aliases, strict=True)
        if bound.count(name) == 1 and name in read and (alias.asname or "." not in alias.name)
    }
    fresh, splices = draft.rename(chosen)
    for name, alias in chosen.items():
        splices.append((draft.start(alias), draft.end(alias), f"{alias.name} as {fresh[name]}"))
    return draft.spliced(splices)


def one_argument_a_line(draft):
    splices = []
    for call in draft.some(draft.nodes(ast.Call)):
        arguments = [*call.args, *call.keywords]
        if arguments and not any(isinstance(argument, ast.GeneratorExp) for argument in arguments):
            indent = " " * draft.rng.randrange(12)
            splices += [(draft.start(a), draft.start(a), f"\n{indent}") for a in arguments]
            closer = draft.end(call) - 1
            may_add_comma = max(map(draft.end, arguments)) == closer and draft.rng.random() < 0.5
            splices.append((closer, closer, ",\n" if may_add_comma else "\n"))
    return draft.spliced(splices)


def parentheses(draft):
    values = [node.value for node in draft.some(draft.nodes(ast.Assign, ast.Return)) if node.value]
    splices = [(draft.start(value), draft.start(value), "(\n  ") for value in values]
    return draft.spliced(
        splices + [(draft.end(value), draft.end(value), "\n)") for value in values]
    )


def backslashes(draft):
    starts = [draft.start(node.value) for node in draft.some(draft.nodes(ast.Assign))]
    return draft.spliced((at, at, "\\\n    ") for at in starts if draft.text[:at].endswith("= "))


def semicolons(draft):
    splices = []
    for block in draft.nodes(ast.Module, ast.FunctionDef, ast.For, ast.While, ast.If, ast.With):
        for first, second in draft.some(zip(block.body, block.body[1:], strict=False)):
            gap = draft.end(first), draft.start(second)
            if _is_plain(first) and _is_plain(second) and draft.text[slice(*gap)].isspace():
                splices.append((*gap, "; "))
    return draft.spliced(splices)


def one_line_blocks(draft):
    splices = []
    for block in draft.nodes(ast.If, ast.For, ast.While, ast.With, ast.FunctionDef):
        if len(block.body) == 1 and _is_plain(block.body[0]):
            start = draft.start(block.body[0])
            if header := re.search(r"(?m)^[^#\n]*:(\n[ \t]+)\Z", draft.text[:start]):
                splices.append((*header.span(1), " "))
    return draft.spliced(splices)


def text_before_the_statement(draft):
    starts = [draft.start(node) for node in draft.some(filter(_is_plain, draft.nodes(ast.stmt)))]
    return draft.spliced((start, start, f"{FILLER!r}; ") for start in starts)


def comments(draft):
    splices = []
    for number, end in enumerate(draft.some(draft.line_ends())):
        if "#" not in draft.text[:end].rpartition("\n")[2]:
            lead = draft.rng.choice(["  ", "\n"])
            splices.append((end, end, f"{lead}# é {number}: x.to('cuda')"))
    return draft.spliced(splices)


def blank_lines_and_form_feeds(draft):
    ends = draft.some(draft.line_ends())
    return draft.spliced((end, end, draft.rng.choice(["\n", "\n\f", "\n  "])) for end in ends)


def other_indentation(draft):
    unit, splices = draft.rng.choice(["\t", "  ", "        "]), []
    for end in draft.line_ends():
        line = draft.rest_of_line(end + 1)
        levels = (len(line) - len(line.lstrip(" "))) // 4
        splices.append((end + 1, end + 1 + 4 * levels, unit * levels))
    return draft.spliced(splices)


def single_quotes(draft):
    extents = [(draft.start(node), draft.end(node)) for node in draft.nodes(ast.Constant)]
    return draft.spliced(
        (start, end, f"'{draft.text[start + 1 : end - 1]}'")
        for start, end in extents
        if re.fullmatch(r'"[^"\'\\]*"', draft.text[start:end])
    )


def newer_syntax(draft):
    """Comes last: the other variations need a text that the interpreter parses."""
    return f'{draft.text.rstrip()}\ntype Newer[T = int] = f"{{"{FILLER}"}}"\n'


VARIATIONS = (
    other_names,
    other_aliases,
    misleading_remarks,
    single_quotes,
    one_argument_a_line,
    parentheses,
    backslashes,
    semicolons,
    one_line_blocks,
    text_before_the_statement,
    other_indentation,
    comments,
    blank_lines_and_form_feeds,
    newer_syntax,
)
