"""Score a generator in a Lightning loop, log every figure, and keep the best checkpoint.

    python examples/lightning_loop.py [PROCESSES]

The model only learns the density of random graphs. Each process draws its own samples.
"""

import sys

import graphgauge as gg
import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader

NODES = 20


def random_graphs(count, density, seed):
    draws = torch.rand(count, NODES, NODES, generator=torch.Generator().manual_seed(seed))
    upper = (draws < density).triu(1)
    return (upper | upper.mT).float()


class Generator(lightning.LightningModule):
    def __init__(self, reference):
        super().__init__()
        self.logit = torch.nn.Parameter(torch.zeros(()))
        self.evaluator = gg.Evaluator(reference, descriptors=["degree"], extras=["classifier"])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=1.0)

    def training_step(self, batch):
        density = batch.sum() / (len(batch) * NODES * (NODES - 1))
        return torch.nn.functional.binary_cross_entropy_with_logits(self.logit, density)

    def validation_step(self, seeds):
        for seed in seeds.tolist():
            self.evaluator.update(random_graphs(16, self.logit.sigmoid().item(), seed))

    def on_validation_epoch_end(self):
        report = self.evaluator.compute()  # on every rank, and over the graphs of all
        self.evaluator.reset()
        # The ranks already agree, so sync_dist changes nothing; Lightning warns without it.
        self.log_dict(report.to_flat_dict(prefix="val/"), sync_dist=True)
        self.print(report.sizes, f"{report.classifier.score:.2f} ± {report.classifier.stderr:.2f}")


if __name__ == "__main__":
    best = ModelCheckpoint(monitor="val/classifier", mode="min")
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=int(sys.argv[1]) if len(sys.argv) > 1 else 1,
        max_epochs=4,
        callbacks=[best],
        num_sanity_val_steps=0,
        enable_progress_bar=False,
    )
    train = DataLoader(random_graphs(128, 0.2, seed=0), batch_size=16)
    trainer.fit(Generator(random_graphs(64, 0.2, seed=1)), train, DataLoader(range(2, 6)))
    trainer.print(best.best_model_path)
