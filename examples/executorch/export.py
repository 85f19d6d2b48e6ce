"""Exports a PyTorch network for an Ethos-U55 as a .pte, with Carina as ExecuTorch's compiler.

    python export.py model.pte [--target ethos-u65-256] [--max-scratch-size 40000] [--keep DIR]

docs/pytorch.md says what to install.
"""

import argparse
from pathlib import Path

import torch
from executorch.backends.arm.ethosu import EthosUCompileSpec, EthosUPartitioner
from executorch.backends.arm.quantizer import EthosUQuantizer, get_symmetric_quantization_config
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

import carina.executorch


class Network(nn.Module):
    """A small image classifier with one residual block."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU())
        self.block = nn.Sequential(
            nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.ReLU(), nn.Conv2d(16, 16, 1)
        )
        self.head = nn.Sequential(
            nn.Conv2d(16, 32, 3, stride=2),
            nn.ReLU(),
            nn.MaxPool2d(4),
            nn.Flatten(),
            nn.Linear(800, 10),
        )

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        """Returns ten scores for an image of 3 x 48 x 48."""
        x = self.stem(image)
        return self.head(x + self.block(x))


def export(model: nn.Module, samples: list[torch.Tensor], spec: EthosUCompileSpec) -> bytes:
    """Quantises a model, calibrated on the samples, and returns the .pte."""
    example = (samples[0],)
    quantiser = EthosUQuantizer(spec)
    quantiser.set_global(get_symmetric_quantization_config())
    graph = torch.export.export(model.eval(), example).module(check_guards=False)
    observed = prepare_pt2e(graph, quantiser)
    for sample in samples:
        observed(sample)
    program = torch.export.export(convert_pt2e(observed), example)

    with carina.executorch.installed():  # The one line that differs from an export with Vela.
        edge = to_edge_transform_and_lower(
            program,
            partitioner=[EthosUPartitioner(spec)],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
    return edge.to_executorch().buffer


def main() -> None:
    """Exports the network, with seeded weights."""
    parser = argparse.ArgumentParser(description="Exports a small network as a .pte.")
    parser.add_argument("output", type=Path)
    parser.add_argument("--target", default="ethos-u55-128")
    parser.add_argument("--max-scratch-size", type=int, metavar="BYTES")
    parser.add_argument("--keep", metavar="DIR", help="keep the TOSA file and the compiled one")
    options = parser.parse_args()

    spec = EthosUCompileSpec(options.target, max_scratch_size=options.max_scratch_size)
    if options.keep:
        spec.dump_intermediate_artifacts_to(options.keep)
    torch.manual_seed(0)
    samples = [torch.rand(1, 3, 48, 48) for _ in range(8)]
    options.output.write_bytes(export(Network(), samples, spec))


if __name__ == "__main__":
    main()
