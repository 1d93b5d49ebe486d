"""The files of the Imaging FlowCytobot, whose *bin* is one sample of water."""
