import numpy as np

from replab_vision.pose.decoding import refine


def test_a_point_moves_to_the_centre_of_the_confident_heat_near_it():
    heatmaps = np.full((64, 64, 35), -100, np.float32)  # rows, columns and points; a cell is 4 pixels
    points = np.tile([41.0, 81.0], (35, 1))
    heatmaps[20, 10, 0], heatmaps[23, 13, 0] = 100, 0  # heats of 1 and a half
    heatmaps[21, 11, 1] = -1  # not confident
    heatmaps[20, 15, 2] = 100  # past the window
    points[3], heatmaps[[63, 61], [0, 2], 3] = (1, 255), 100  # a corner counts once
    points[4], heatmaps[20, 63, 4] = (260, 81), 100  # outside the crop
    refine(points, heatmaps)
    np.testing.assert_allclose(points[:5], [[44, 84], [41, 81], [41, 81], [4, 248], [260, 81]])
