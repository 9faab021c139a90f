from tests.support.isolation import forget_real_installation

forget_real_installation()
