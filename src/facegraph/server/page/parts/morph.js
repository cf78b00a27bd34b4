// Morphs one face onto another along the dense flow between them.

const ENLARGEMENT = 3;

/** Resolves to `paint`, which takes a position from 0 (face a) to 1 (face b), and whether b `isMirrored`. */
export async function morphPainter(canvas, { a, b, flow }) {
  // Faces turned opposite ways are matched left to right. Halfway along that flow, all would lie on one line.
  const isMirrored = crossesOver(flow);
  if (isMirrored)
    flow = flow.map((row) => row.map(([down, right], column) => [down, row.length - 1 - 2 * column - right]));
  const [first, second] = await Promise.all([pixels(a, false), pixels(b, isMirrored)]);
  const motion = { width: flow[0].length, height: flow.length, channels: 2, data: flow.flat(2) };
  const [width, height] = [first.width * ENLARGEMENT, first.height * ENLARGEMENT];

  const paint = (position) => {
    const frame = new ImageData(width, height);
    for (let index = 0; index < width * height; index++) {
      const row = (Math.floor(index / width) + 0.5) / ENLARGEMENT - 0.5;
      const column = ((index % width) + 0.5) / ENLARGEMENT - 0.5;
      // The flow starts on face a, so look for the point of a that has come this far.
      let [down, right] = [0, 0];
      for (let step = 0; step < 4; step++) {
        const [fromRow, fromColumn] = [row - position * down, column - position * right];
        down = sample(motion, fromRow, fromColumn, 0);
        right = sample(motion, fromRow, fromColumn, 1);
      }
      for (let channel = 0; channel < 3; channel++) {
        const behind = sample(first, row - position * down, column - position * right, channel);
        const ahead = sample(second, row + (1 - position) * down, column + (1 - position) * right, channel);
        frame.data[index * 4 + channel] = behind + position * (ahead - behind);
      }
      frame.data[index * 4 + 3] = 255;
    }
    Object.assign(canvas, { width, height }).getContext("2d").putImageData(frame, 0, 0);
  };
  return { paint, isMirrored };
}

/** Whether, on the whole, the left of face a lands to the right of where its right does. */
function crossesOver(flow) {
  const [left, right] = [0.25, 0.75].map((share) => Math.floor(share * flow[0].length));
  return flow.reduce((sum, row) => sum + right + row[right][1] - left - row[left][1], 0) < 0;
}

async function pixels(png, isMirrored) {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  if (isMirrored) context.setTransform(-1, 0, 0, 1, width, 0);
  context.drawImage(image, 0, 0);
  return { width, height, channels: 4, data: context.getImageData(0, 0, width, height).data };
}

/** Bilinear; past the border, the border's value. */
function sample({ width, height, channels, data }, row, column, channel) {
  const y = Math.min(Math.max(row, 0), height - 1.001);
  const x = Math.min(Math.max(column, 0), width - 1.001);
  const above = (Math.floor(y) * width + Math.floor(x)) * channels + channel;
  const below = above + width * channels;
  const upper = data[above] + (x % 1) * (data[above + channels] - data[above]);
  const lower = data[below] + (x % 1) * (data[below + channels] - data[below]);
  return upper + (y % 1) * (lower - upper);
}
