import pytest

from countboard.mas import mas_hinge_loss


@pytest.fixture
def masks(torch):
    """Three samples of four tokens: the first two are the image, and the last two the answer."""
    return torch.tensor([[1, 1, 0, 0]] * 3), torch.tensor([[0, 0, 1, 1]] * 3)


def test_the_loss_is_the_weighted_shortfall_of_wrong_samples(torch, masks):
    def layer(shares):
        rows = torch.tensor([[share / 2, share / 2, 1 - share, 0] for share in shares])
        weights = rows[:, None, None].repeat(1, 2, 4, 1)
        weights[:, :, :2] = torch.tensor([1.0, 0, 0, 0])
        return weights

    layers = [layer([0.0, 0.5, 0.3]), layer([0.2, 0.9, 0.3])]
    assert mas_hinge_loss(layers, *masks).item() == pytest.approx(0.1 * (0.3 + 0 + 0.1) / 3)
    correct = torch.tensor([True, False, False])
    loss = mas_hinge_loss(layers, *masks, correct=correct, tau=0.8, weight=3)
    assert loss.item() == pytest.approx(0 + 0.1 + 0.5)


def test_the_gradient_is_right_and_moves_attention_to_the_image(torch, masks):
    chance = torch.Generator().manual_seed(0)
    scores = torch.randn(2, 3, 2, 4, 4, dtype=torch.float64, generator=chance, requires_grad=True)
    masks[1][2] = 0

    def loss(scores):
        return mas_hinge_loss(scores.softmax(-1), *masks, tau=0.9)

    assert torch.autograd.gradcheck(loss, scores)
    loss(scores).backward()
    assert (scores.grad[:, :2, :, 2:, :2] < 0).all()
    assert not scores.grad[:, :, :, :2].any()
    assert not scores.grad[:, 2].any()


def test_a_wrong_shape_is_named(torch, masks):
    with pytest.raises(ValueError, match=r"image_tokens has the shape \(3, 4\).*\(3, 5\)"):
        mas_hinge_loss([torch.ones(3, 2, 4, 5)], *masks)
    with pytest.raises(ValueError, match="output_attentions=True"):
        mas_hinge_loss([], *masks)
