import torch


def validate(criterion, scores: torch.Tensor, text, lengths):
    sizes = torch.IntTensor([scores.size(0)] * scores.size(1))
    return criterion(scores, text, sizes, lengths)


def main(use_ctc, text, lengths):
    if use_ctc:
        criterion = torch.nn.CTCLoss()
    else:
        criterion = torch.nn.CrossEntropyLoss()
    return validate(criterion, torch.ones(4, 2, 3).cuda(), text, lengths)
