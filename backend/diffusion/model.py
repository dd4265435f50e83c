"""A denoiser with its noise schedule, pose encoding and normalisation: the loss and the sampler."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from ..arrays import Array
from ..errors import MamboError
from ..motion import filters
from ..reporting import StepCallback, ignore_progress
from ..ssm.precision import enable_autocast
from ..weights.model_file import ModelInfo, read_model_info
from .cuda_graphs import CudaGraphCache
from .encodings import PoseEncoding
from .samplers import SAMPLERS
from .schedules import SCHEDULES

# Up to this length the two passes of classifier-free guidance run as one batch, which saves call
# overhead. Longer takes run them in turn, which saves memory.
MAX_BATCHED_FRAMES = 1024
CLIP_SAMPLE_RANGE = 5.0  # standard deviations
MASK_BOUNDARY_SIGMA = 1.3  # frames
MASK_DECAY_FRAMES = 8
VELOCITY_LOSS_WEIGHT = 4
# The pose loss is weighted by 1 + SNR_LOSS_SCALE / sigma^2, up to MAX_SNR_WEIGHT.
SNR_LOSS_SCALE = 4
MAX_SNR_WEIGHT = 5
KNOWN_RADIUS = 2  # frames
MIN_KNOWN_FEATURE_COUNT = 100
FOOT_LOSS_SIGMA = 4  # above this noise level the foot loss is weighted down


@dataclass(frozen=True, kw_only=True)
class DiffusionConfig:
    """Model files store these field names and values."""

    encoding: str
    schedule: str
    steps: int
    predicts: str  # "noise" or "pose"
    sampler: str
    sampling_steps: int
    guidance: float  # the classifier-free guidance scale
    guided_above: float = 2.0  # the sigma below which guidance is off: it would only add jitter
    plain_loss: bool = False  # no velocity or foot loss, and no weighting by noise level
    root_weight: float = 1.0  # the loss weight of the root channels
    known_weight: float = 0.0  # the loss weight of the features at and beside known ones
    huber: bool = False  # the Huber loss in place of the squared error


@dataclass(frozen=True)
class InpaintingCondition:
    """The features that are given rather than generated."""

    features: Tensor  # (batch, frames, channels), not normalised
    mask: Tensor  # (batch, frames, groups), true where given


class DiffusionModel(nn.Module):
    """`network(noisy, mask, time, conditioning)` takes `time` from 0 (clean) to 1 (noise)."""

    TASK: str

    mean: Tensor
    scale: Tensor
    sigmas: Tensor
    channel_groups: Tensor
    is_control: Tensor

    def __init__(self, network: nn.Module, encoding: PoseEncoding, config: DiffusionConfig) -> None:
        super().__init__()
        self.network = network
        self.encoding = encoding
        self.diffusion = config
        self.register_buffer("mean", torch.zeros(len(encoding.channel_groups)))
        self.register_buffer("scale", torch.ones(len(encoding.channel_groups)))
        self.register_buffer("sigmas", SCHEDULES[config.schedule](config.steps), persistent=False)
        groups = torch.tensor(encoding.channel_groups)
        self.register_buffer("channel_groups", groups, persistent=False)
        self.register_buffer("is_control", torch.tensor(encoding.is_control), persistent=False)
        self._graphs = CudaGraphCache()

    @classmethod
    def from_info(cls, info: ModelInfo) -> Self:
        """An untrained model with the config in `info`."""
        raise NotImplementedError

    @classmethod
    def load(cls, path: Path, style: str = "") -> Self:
        """Loads the set of weights that serves `style`, a dance style or a speaker."""
        info = read_model_info(path, cls.TASK)
        try:
            prefix, weights_info = info.resolve_weights(style)
            model = cls.from_info(weights_info)
            tensors = load_file(path)
            model.load_state_dict({name: tensors[prefix + name] for name in model.state_dict()})
        except (LookupError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise MamboError(f"The model {path.name} does not match its config.") from error
        return model.eval()

    def move_to(self, device: str) -> None:
        if any(tensor.device.type != device for tensor in (self.mean, *self.parameters())):
            self._graphs = CudaGraphCache()  # captured graphs hold the old weights' addresses
            self.to(device)

    def describe_skeleton(self) -> dict[str, Any]:
        skeleton = self.encoding.body.skeleton
        offsets = skeleton.offsets.tolist()
        return {"names": skeleton.names, "parents": skeleton.parents, "offsets": offsets}

    def fit_normalization(self, clips: list[Array]) -> None:
        """Sets `mean` and `scale` from (frames, channels) arrays, unless they are already set."""
        if not clips:
            raise MamboError("None of the clips can be trained on.")
        if not self.mean.any():
            frames = np.concatenate(clips, dtype=np.float64)
            self.mean.copy_(torch.from_numpy(frames.mean(0)))
            self.scale.copy_(torch.from_numpy(self.encoding.scale(frames.std(0))))

    def _denoise(self, x: Tensor, step: Tensor, mask: Tensor, conditioning: Tensor) -> Tensor:
        """Estimates the clean features. Where `mask` is set, `x` holds clean values."""
        sigma = self.sigmas[step][:, None, None]
        is_known = mask[..., self.channel_groups]
        noisy = torch.where(is_known, x, x * (1 + sigma**2).rsqrt())
        with enable_autocast(x.device):
            output = self.network(noisy, mask.float(), step / len(self.sigmas), conditioning)
        if self.diffusion.predicts == "noise":
            return x - sigma * output.float()
        if self.encoding.CONTROL_GROUPS:
            return torch.where(is_known & self.is_control, x, output.float())
        return output.float()

    def compute_loss(
        self, batch: InpaintingCondition, conditioning: Tensor, step: Tensor, noise: Tensor
    ) -> Tensor:
        """The training loss on `batch.features`, of which `batch.mask` is left free of noise."""
        clean = (batch.features - self.mean) / self.scale
        sigma = self.sigmas[step]
        is_unknown = ~batch.mask[..., self.channel_groups]
        x = clean + sigma[:, None, None] * noise * is_unknown
        denoised = self._denoise(x, step, batch.mask, conditioning)
        error = denoised - clean
        if self.diffusion.predicts == "noise":
            return (error * is_unknown / sigma[:, None, None]).square().mean()
        if self.diffusion.plain_loss:
            return self._compute_penalty(error).mean()
        is_root = torch.arange(len(self.mean), device=x.device) < len(self.encoding.ROOT)
        error = torch.where(is_root, error * self.diffusion.root_weight**0.5, error)
        velocity_error = error.diff(dim=1)
        velocity_loss = (velocity_error * velocity_error).mean((1, 2))
        pose_loss = self._compute_penalty(error).mean((1, 2)) + VELOCITY_LOSS_WEIGHT * velocity_loss
        pose_weight = (1 + SNR_LOSS_SCALE / sigma**2).clamp(max=MAX_SNR_WEIGHT)
        foot_loss = self.encoding.compute_foot_loss(
            denoised * self.scale + self.mean, batch.features
        )
        foot_weight = (FOOT_LOSS_SIGMA / sigma).clamp(max=1)
        loss = pose_loss * pose_weight + foot_loss * foot_weight
        if self.diffusion.known_weight:
            loss = loss + self.diffusion.known_weight * self._compute_known_loss(error, batch.mask)
        return loss.mean()

    def _compute_known_loss(self, error: Tensor, mask: Tensor) -> Tensor:
        """A sparse constraint is too small a part of the pose loss to be learned from it."""
        is_near = nn.functional.max_pool1d(mask.mT.float(), 2 * KNOWN_RADIUS + 1, 1, KNOWN_RADIUS)
        weights = is_near.mT[..., self.channel_groups] * ~self.is_control
        counts = weights.sum((1, 2)).clamp(min=MIN_KNOWN_FEATURE_COUNT)
        return (error.square() * weights).sum((1, 2)) / counts

    def _compute_penalty(self, error: Tensor) -> Tensor:
        if self.diffusion.huber:
            return 2 * nn.functional.huber_loss(error, torch.zeros_like(error), reduction="none")
        return error * error

    @torch.inference_mode()
    def sample(
        self,
        conditioning: Tensor,
        unconditional: Tensor | None,
        frame_count: int,
        seed: int,
        on_step: StepCallback = ignore_progress,
        inpainting: InpaintingCondition | None = None,
        guidance: Tensor | float | None = None,
        overwrite_known: bool = True,
        temperature: Tensor | float = 1.0,
        noise: Tensor | None = None,
        edit_estimate: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        """Returns (batch, frame_count, channels) features on the CPU.

        Args:
            unconditional: the baseline for classifier-free guidance, or None for no guidance.
            guidance: overrides the config's scale, as one value or as (frames, channels).
            overwrite_known: replace the network's output with `inpainting` where that is known.
            temperature: scales the noise, for all frames or as (frames, 1). Lower is steadier.
            noise: the initial noise, in place of that from `seed`.
            edit_estimate: is applied to the normalised clean estimate at each step.
        """
        config, device = self.diffusion, self.mean.device
        shape = (len(conditioning), frame_count, len(self.mean))
        if inpainting is None:
            empty_mask = torch.zeros(*shape[:2], len(self.encoding.groups), dtype=torch.bool)
            inpainting = InpaintingCondition(self.mean, empty_mask)
        known = (inpainting.features.to(device) - self.mean) / self.scale
        mask = inpainting.mask.to(device)
        is_known = mask[..., self.channel_groups]
        conditionings = [
            tensor.to(device).float()
            for tensor in (conditioning, unconditional)
            if tensor is not None
        ]
        steps = self._select_steps().to(device)
        sigmas = self.sigmas[steps].tolist()
        guidance_scale = torch.as_tensor(config.guidance if guidance is None else guidance).to(
            device
        )
        generator = torch.Generator().manual_seed(seed)

        def denoise(x: Tensor, index: int) -> Tensor:
            on_step(index / len(steps))
            x = torch.where(is_known, known, x)
            active = conditionings if sigmas[index] > config.guided_above else conditionings[:1]
            outputs = self._denoise_each(x, steps[index].expand(len(x)), mask, active)
            denoised = outputs[1].lerp(outputs[0], guidance_scale) if outputs[1:] else outputs[0]
            if config.predicts == "noise":
                # At high sigma, a small error in the predicted noise is a large one in the pose.
                return denoised.clamp(-CLIP_SAMPLE_RANGE, CLIP_SAMPLE_RANGE)
            return edit_estimate(denoised) if edit_estimate else denoised

        given_noise = [] if noise is None else [noise]

        def sample_noise() -> Tensor:
            values = given_noise.pop() if given_noise else torch.randn(shape, generator=generator)
            return (temperature * values).to(device)

        denoised = SAMPLERS[config.sampler](denoise, sample_noise, sigmas)
        features = (denoised * self.scale + self.mean).cpu()
        if overwrite_known:
            self._overwrite_known(features, inpainting)
        return features

    def _select_steps(self) -> Tensor:
        """The indices into `sigmas` to sample at, in descending order."""
        config = self.diffusion
        if config.sampling_steps == config.steps:
            return torch.arange(config.steps).flip(0)
        return torch.linspace(config.steps - 1, 0, config.sampling_steps + 1).round().long()[:-1]

    def _denoise_each(
        self, x: Tensor, step: Tensor, mask: Tensor, conditionings: list[Tensor]
    ) -> list[Tensor]:
        passes = [(x, step, mask, conditioning) for conditioning in conditionings]
        if x.shape[1] > MAX_BATCHED_FRAMES:
            return [self._denoise(*inputs) for inputs in passes]
        batched = [torch.cat(tensors) for tensors in zip(*passes, strict=True)]
        return list(self._graphs.call(self._denoise, *batched).chunk(len(passes)))

    def _overwrite_known(self, features: Tensor, inpainting: InpaintingCondition) -> None:
        """Overwrites `features` where the mask is set, and decays the offset at its boundary."""
        channel_groups = np.array(self.encoding.channel_groups)
        for index, group in inpainting.mask.any(1).nonzero().tolist():
            channels = np.flatnonzero(channel_groups == group)
            blended = filters.blend_to_keyframes(
                features[index][:, channels].numpy(),
                inpainting.features[index][:, channels].numpy(),
                inpainting.mask[index, :, group].numpy(),
                MASK_BOUNDARY_SIGMA,
                MASK_DECAY_FRAMES,
            )
            features[index][:, channels] = torch.from_numpy(blended).float()
