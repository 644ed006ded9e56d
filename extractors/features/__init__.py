"""The papers' inputs: I3D, ResNet, BERT, GloVe and files of features."""
