"""Small programs with known faults."""

HEADER = "import torch\nfrom torch import nn\n"
FIXED = "torch.zeros(4, device=x.device)"


def layer(name="Layer", tensor="torch.zeros(4)"):
    return f"""

class {name}(nn.Module):
    def forward(self, x: torch.Tensor):
        extra = {tensor}
        return x + extra
"""


FAULTY = HEADER + layer()
CORRECT = HEADER + layer(tensor=FIXED)
OTHER_FAULT = HEADER + layer("Other", "torch.ones(4)")
UNSAFE = f"""{HEADER}

class Gain(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(4)).cuda()
"""
CACHED = f"""{HEADER}

class Cached(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.arange(4)

    def forward(self, x: torch.Tensor):
        return x + self.table
"""

# The move may go only if the inputs stop being pinned, in another file.
LOADER = """from transformers import AutoModelForCausalLM

model = AutoModelForCausalLM.from_pretrained("gpt2", device_map="auto")
model.to("cuda:0")
"""
CALLER = """from transformers import AutoTokenizer

from loader import model

tokenizer = AutoTokenizer.from_pretrained("gpt2")
inputs = tokenizer("Hello", return_tensors="pt").to("cuda:0")
model.generate(**inputs)
"""
LOADER_AND_CALLER = LOADER + CALLER.replace("from loader import model\n", "")
