"""Algorithm 1 and beam search, written plainly: one hypothesis at a time, no cache, no padding.

It shares nothing with the product but the drawn numbers.
"""

import math
from collections import Counter

import torch

from headdiv_fairseq._decoding.draws import Runs


def next_log_probs(model, source, prefix, k, drawn_head, conditions):
    attention = model.decoder.layers[-1].encoder_attn

    def manipulate(module, args, kwargs, output):
        query, memory, heads = kwargs["query"][-1, 0], kwargs["key"][:, 0], module.num_heads
        queries = module.q_proj(query).chunk(heads)
        keys, values = module.k_proj(memory).chunk(heads, 1), module.v_proj(memory).chunk(heads, 1)
        weights = [(keys[h] @ queries[h] / math.sqrt(module.head_dim)).softmax(0) for h in range(heads)]
        votes = Counter(int(each.argmax()) for each in weights)
        confusing = max(votes.values()) <= k
        conditions.append(confusing)
        if confusing:
            weights = [weights[drawn_head]] * heads
        output[0][-1, 0] = module.out_proj(torch.cat([weights[h] @ values[h] for h in range(heads)]))

    hook = attention.register_forward_hook(manipulate, with_kwargs=True)
    logits, _ = model(torch.tensor([source]), torch.tensor([len(source)]), torch.tensor([prefix]))
    hook.remove()
    return logits[0, -1].log_softmax(0)


@torch.no_grad()
def decode(models, source, k, run, seed, beam, max_len, head=None):
    """One run's finished (tokens, score), best first, and each step's conditions."""
    pad, eos = 1, 2
    heads = models[0].decoder.layers[-1].encoder_attn.num_heads
    draws = Runs.start([source], range(run, run + 1), seed, torch.device("cpu"))
    live, finished, steps = [([eos], 0.0)], [], []
    for step in range(max_len + 1):
        drawn = int(draws.heads(step, heads)) if head is None else head
        candidates, conditions = [], []
        for prefix, total in live:
            each = [next_log_probs(model, source, prefix, k, drawn, conditions) for model in models]
            for token, score in enumerate(torch.stack(each).exp().mean(0).log().tolist()):
                if token != pad and (token != eos or step > 0) and (token == eos or step < max_len):
                    candidates.append((prefix + [token], total + score))
        steps.append(conditions)
        candidates.sort(key=lambda candidate: -candidate[1])
        finished += [(tokens[1:], total / (step + 1)) for tokens, total in candidates[:beam] if tokens[-1] == eos]
        if len(finished) >= beam:
            break
        live = [candidate for candidate in candidates if candidate[0][-1] != eos][:beam]
    return sorted(finished[:beam], key=lambda each: -each[1]), steps
