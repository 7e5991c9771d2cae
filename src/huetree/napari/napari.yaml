name: huetree
display_name: huetree
categories: [Segmentation]
contributions:
  commands:
    - id: huetree.segment
      title: Segment an image or a volume
      python_name: huetree.napari.widget:SegmentWidget
  widgets:
    - command: huetree.segment
      display_name: Segment
