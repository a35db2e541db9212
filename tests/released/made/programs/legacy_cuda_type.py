import torch


class Net(torch.nn.Module):
    def forward(self, x, rows):
        x = x + torch.cuda.FloatTensor(x.size(0), 1).fill_(1) + torch.cuda.FloatTensor([1, 2])
        return x + torch.cuda.FloatTensor(rows) + torch.ones(2).type(torch.cuda.LongTensor)


print(Net().cuda(1)(torch.ones(1, 2).cuda(1), [3, 4]).tolist())
