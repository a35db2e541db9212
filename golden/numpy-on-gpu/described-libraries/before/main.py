import kit
import matplotlib.pyplot as plt
import numpy as np
from sentence_transformers import SentenceTransformer, util
from sklearn.decomposition import PCA

encoder = SentenceTransformer("encoder")
vectors = encoder.encode(["a", "b"], convert_to_tensor=True)
best = np.argpartition(util.cos_sim(vectors, vectors), 1)
PCA(2).fit_transform(vectors)
figure, ax = plt.subplots()
ax.imshow(vectors)
plt.plot(encoder.encode(["c"]))
kit.plot_wave(kit.Recogniser().embed("a.wav"))
