import torch
import torch.nn.functional as F


def attend(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor):
    return F.multi_head_attention_forward(
        x, x, x, 4, 1, torch.empty([0]), None, None, None, False, 0.0, weight, bias,
        use_separate_proj_weight=True, q_proj_weight=weight, k_proj_weight=weight,
        v_proj_weight=weight,
    )
