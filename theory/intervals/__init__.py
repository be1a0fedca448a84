"""How far apart two heads' outputs can be, given their rows and some facts about the values."""
