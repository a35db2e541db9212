"""A LibCST transformer. Its class's name gives the step its name: `spell-out-half`."""

import libcst as cst
from libcst import matchers as m


class SpellOutHalf(cst.CSTTransformer):
    """Write torch.half as torch.float16

    The two are the same type, and the longer name cannot be mistaken for bfloat16.
    """

    def leave_Attribute(self, original_node, updated_node):
        if m.matches(updated_node, m.Attribute(m.Name("torch"), m.Name("half"))):
            return updated_node.with_changes(attr=cst.Name("float16"))
        return updated_node
